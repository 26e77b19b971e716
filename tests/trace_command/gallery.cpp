// Each scene's trace must show what its caption says.
#include "harness.hpp"

#include <cstdlib>

namespace gort::test {
namespace {

class played_scene {
public:
    explicit played_scene(const std::string& name) : story(play(name).path()) {
        // The stealing scene repeats itself if the machine is too busy for a steal.
        const auto rounds =
            std::ranges::count(story.whole.goroutines, "job 1", &goroutine_facts::name);
        EXPECT_LE(story.rows.size(), 60U * static_cast<std::size_t>(std::max(rounds, 1L)));
        for (std::size_t index = 1; index < story.whole.goroutines.size(); ++index) {
            const goroutine_facts& next = story.whole.goroutines[index];
            EXPECT_NE(next.name, "");
            EXPECT_TRUE(story.life_of(next.id).back().ends_with("ended")) << next.name;
        }
        for (const row& next : story.rows) script_ += describe(next) + '\n';
    }

    /// Succeeds if the rows have these in this order.
    [[nodiscard]] testing::AssertionResult shows(const lines& parts) const {
        std::size_t at = 0;
        for (const std::string& part : parts) {
            at = script_.find(part, at);
            if (at == std::string::npos) {
                return testing::AssertionFailure() << "no \"" << part << "\" in\n" << script_;
            }
            at += part.size();
        }
        return testing::AssertionSuccess();
    }

    [[nodiscard]] std::uint32_t thread_of(const std::string& name) const {
        const auto runs = std::ranges::find_if(story.rows, [&](const row& next) {
            return next.state == state_kind::running && name_at(next.goroutine) == name;
        });
        return runs != story.rows.end() ? runs->thread : 0;
    }

private:
    const memory_file& play(const std::string& name) {
        EXPECT_EQ(std::system(("'" GORT_GALLERY "' " + name + ' ' + file_.path()).c_str()), 0);
        return file_;
    }

    [[nodiscard]] const std::string& name_at(std::uint32_t goroutine) const {
        return story.whole.goroutines[goroutine].name;
    }

    [[nodiscard]] std::string describe(const row& next) const {
        const std::string who = name_at(next.goroutine) + ' ';
        if (next.kind == row_kind::mark) return who + "marks " + story.whole.texts[next.value];
        if (next.kind != row_kind::state) {
            return who + row_names.at(std::to_underlying(next.kind)) + ", fill " +
                   std::to_string(next.value);
        }
        if (next.state == state_kind::waiting) return who + "waits: " + name_of(next.wait);
        if (next.state == state_kind::running || next.state == state_kind::ended) {
            return who + name_of(next.state);
        }
        return who + name_of(next.state) + ": " + name_of(next.reason) +
               (next.actor != 0 ? " by " + name_at(next.actor) : "");
    }

    memory_file file_;
    told_story story;
    std::string script_;
};

TEST(Gallery, Spawn) {
    EXPECT_TRUE(played_scene("spawn").shows(
        {"first runnable: spawn by main", "second runnable: spawn by main",
         "third runnable: spawn by main", "main waits: wait group", "third running",
         "main runnable: finish"}));
}

TEST(Gallery, Stealing) {
    EXPECT_TRUE(
        played_scene("stealing").shows({"job 1 runnable: steal", " running", "main ended"}));
}

TEST(Gallery, Rendezvous) {
    EXPECT_TRUE(played_scene("rendezvous")
                    .shows({"sender waits: send", "sender runnable: receive by receiver",
                            "receiver waits: receive", "receiver runnable: send by sender"}));
}

TEST(Gallery, FullBuffer) {
    EXPECT_TRUE(played_scene("full_buffer")
                    .shows({"producer send, fill 1", "producer send, fill 2",
                            "producer waits: send", "producer runnable: receive by consumer"}));
}

TEST(Gallery, Closing) {
    const played_scene scene("closing");
    for (const std::string runner : {"runner 1", "runner 2", "runner 3"}) {
        EXPECT_TRUE(scene.shows(
            {runner + " waits: receive", "main close", runner + " runnable: close by main"}));
    }
}

TEST(Gallery, Selecting) {
    const played_scene scene("selecting");
    EXPECT_TRUE(scene.shows({"main waits: select", "main runnable: send by "}));
    EXPECT_TRUE(scene.shows({"main marks tea"}));
    EXPECT_TRUE(scene.shows({"main marks coffee"}));
}

TEST(Gallery, Timeout) {
    EXPECT_TRUE(played_scene("timeout").shows(
        {"main waits: select", "main runnable: timer\n", "main marks gave up"}));
}

TEST(Gallery, Poller) {
    EXPECT_TRUE(played_scene("poller").shows(
        {"reader waits: network", "writer running", "reader runnable: network\n"}));
}

TEST(Gallery, BlockingCall) {
    const played_scene scene("blocking_call");
    EXPECT_TRUE(
        scene.shows({"caller detached: blocking call", "bystander running", "caller ended"}));
    EXPECT_NE(scene.thread_of("caller"), scene.thread_of("bystander"));
}

// On a busy machine the signal can be so late that the processor is retaken instead.
TEST(Gallery, Preemption) {
    const played_scene scene("preemption");
    EXPECT_TRUE(scene.shows({"hog suspended: preempt", "patient running", "hog running"}) ||
                scene.shows({"hog detached: preempt", "patient running", "hog ended"}));
}

TEST(Gallery, Contention) {
    const played_scene scene("contention");
    for (const std::string teller : {"teller 1", "teller 2", "teller 3"}) {
        EXPECT_TRUE(scene.shows({teller + " waits: mutex", teller + " runnable: lock by "}));
    }
}

TEST(Gallery, Cancellation) {
    const played_scene scene("cancellation");
    for (const std::string side : {"left", "right"}) {
        for (const std::string& leaf : {side + " leaf 1", side + " leaf 2"}) {
            EXPECT_TRUE(scene.shows({leaf + " runnable: spawn by " + side, leaf + " waits: select",
                                     leaf + " runnable: cancel by main", leaf + " ended",
                                     side + " ended"}));
        }
    }
}

} // namespace
} // namespace gort::test
