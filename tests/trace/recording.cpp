#include "recording.hpp"

#include <unistd.h>

#include <cstdlib>

namespace gort::test {

scratch_file::scratch_file() : path(testing::TempDir() + "gort-trace-XXXXXX") {
    close(mkstemp(path.data()));
}

scratch_file::~scratch_file() {
    unlink(path.c_str());
}

std::vector<trace_event> recording::all(kind wanted) const {
    std::vector<trace_event> found;
    std::ranges::copy_if(events, std::back_inserter(found),
                         [&](const trace_event& one) { return one.kind == wanted; });
    return found;
}

std::vector<std::string> recording::marks() const {
    std::vector<std::string> texts;
    for (const trace_event& one : all(kind::mark)) texts.push_back(one.text);
    return texts;
}

std::uint64_t recording::id_of(std::string_view name) const {
    for (const trace_event& one : all(kind::name)) {
        if (one.text == name) return one.subject;
    }
    ADD_FAILURE() << "no goroutine is named " << name;
    return 0;
}

trace_event recording::wake_of(std::string_view name) const {
    std::vector<trace_event> wakes = all(kind::wake);
    std::erase_if(wakes, [id = id_of(name)](const trace_event& one) { return one.subject != id; });
    EXPECT_EQ(wakes.size(), 1U) << name;
    return wakes.empty() ? trace_event{} : wakes.front();
}

void recording::expect_whole_lives() const {
    struct life {
        int turns_owed = 1; // a wake-up may come before the park that it ends
        bool runs = false;
        bool ended = false;
    };
    std::map<std::uint64_t, life> lives;
    for (const trace_event& one : events) {
        if (one.kind == kind::start) {
            ASSERT_TRUE(lives.emplace(one.subject, life{}).second) << one.subject;
        }
        const auto found = lives.find(one.kind == kind::wake ? one.subject : one.goroutine);
        if (found == lives.end()) continue;
        life& own = found->second;
        const bool leaves =
            one.kind == kind::park || one.kind == kind::yield || one.kind == kind::end;
        if (one.kind == kind::wake || one.kind == kind::yield) {
            ASSERT_EQ(own.turns_owed++, 0) << "goroutine " << found->first << " at " << one.time;
        }
        if (one.kind == kind::run && !std::exchange(own.runs, true)) {
            ASSERT_EQ(own.turns_owed--, 1) << "goroutine " << found->first << " at " << one.time;
        }
        if (leaves) {
            ASSERT_TRUE(std::exchange(own.runs, false)) << found->first << " at " << one.time;
            own.ended = one.kind == kind::end;
        }
    }
    EXPECT_FALSE(lives.empty());
    for (const auto& [id, own] : lives) EXPECT_TRUE(own.ended) << id;
}

std::unique_ptr<const recording> record(const std::function<void()>& body) {
    const scratch_file file;
    start_trace(file.path);
    {
        wait_group group;
        group.go({.name = "body"}, body);
    }
    shutdown(); // so that even the last goroutine's end is there
    EXPECT_EQ(stop_trace().lost_events, 0U);
    auto taken = std::make_unique<const recording>(file.path);
    EXPECT_FALSE(taken->file.truncated);
    taken->expect_whole_lives();
    return taken;
}

void park_named(wait_group& group, std::string_view name, std::function<void()> work) {
    const std::size_t before = parked_goroutines();
    group.go({.name = name}, std::move(work));
    while (parked_goroutines() == before) yield();
}

} // namespace gort::test
