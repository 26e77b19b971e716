// One line of JSON for each start and each wake-up.
#include "output/outputs.hpp"
#include "output/text.hpp"

#include <ostream>

namespace gort::trace_tool {
namespace {

class edge_writer : public audience {
public:
    edge_writer(std::ostream& out, const excerpt& part, const cast& whole)
        : out_(out), from_(part.span.from), whole_(whole) {
        for (const source_site& site : part.trace.sites) {
            sites_.push_back(sites_.empty() ? json(nullptr)
                                            : json(site.file + ':' + std::to_string(site.line)));
        }
    }

    void on_row(const row& next, const cast& /*so_far*/) override {
        if (!next.is_edge()) return;
        json line = json::object();
        line.add("time", from_ + next.time)
            .add("from", id(next.actor))
            .add("from_name", name(next.actor))
            .add("to", id(next.goroutine))
            .add("to_name", name(next.goroutine))
            .add("reason", json::plain(name_of(next.reason)))
            .add("wait", next.wait != no_wait ? json::plain(name_of(next.wait)) : json(nullptr))
            .add("site", sites_[next.site])
            .add("thread", whole_.threads.at(next.thread));
        out_ << line.text() << '\n';
    }

private:
    [[nodiscard]] json id(std::uint32_t goroutine) const {
        return goroutine != 0 ? json(whole_.goroutines.at(goroutine).id) : json(nullptr);
    }
    [[nodiscard]] json name(std::uint32_t goroutine) const {
        const std::string& text = whole_.goroutines.at(goroutine).name;
        return text.empty() ? json(nullptr) : json(text);
    }

    std::ostream& out_;
    nanos from_;
    const cast& whole_;
    std::vector<json> sites_;
};

} // namespace

void write_edges(std::ostream& out, const excerpt& part) {
    const cast whole = part.find_cast();
    edge_writer writer(out, part, whole);
    replay(part.trace, part.span, writer, part.begin_step("writing"));
}

} // namespace gort::trace_tool
