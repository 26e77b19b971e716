// A registry that is scraped while its metrics change, come and go.
#include "episodes.hpp"

#include <gort/prometheus.hpp>

namespace soak {
namespace {

count scrapes(dice& random) {
    prometheus::registry registry;
    const auto hits = registry.add_counters("hits_total", "Hits.", {"who"});
    const prometheus::gauge busy = registry.add_gauge("busy", "Users at work.");
    const prometheus::histogram sizes = registry.add_histogram("sizes", "Sizes.");
    const int users = any_size(random, 3);
    const int each = any_size(random, 10);
    in_parallel(random, users, [&](int index, dice&) {
        const std::string name = "user_" + std::to_string(index);
        const auto computed = registry.compute_gauge(name, "Seven.", [] { return yield(), 7.0; });
        busy.add();
        for (int i = 0; i < each; ++i) {
            hits.with({"all"}).add();
            hits.with({name}).add();
            sizes.observe(2.0);
        }
        require(registry.text().contains('\n' + name + " 7\n"));
        require(hits.with({name}).value() == each && hits.remove({name}));
        busy.subtract();
    });
    const std::string text = registry.text();
    const auto shows = [&](const std::string& series, int value) {
        return text.contains('\n' + series + ' ' + std::to_string(value) + '\n');
    };
    require(shows("hits_total{who=\"all\"}", users * each) && shows("busy", 0));
    require(shows("sizes_count", users * each) && shows("sizes_sum", 2 * users * each));
    require(!text.contains("user_") && text.contains("\ngort_goroutines{"));
    return count{users} * each;
}

const enrolment of_prometheus{{"scrapes", scrapes}};

} // namespace
} // namespace soak
