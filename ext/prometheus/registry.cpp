#include "runtime.hpp"
#include "series.hpp"

#include <gort/mutex.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>
#include <stdexcept>

namespace gort::prometheus {
namespace detail {
namespace {

[[noreturn]] void refuse(const description& wanted, const std::string& reason) {
    throw std::invalid_argument("gort: cannot add the metric \"" + wanted.name + "\": " + reason);
}

bool is_identifier(std::string_view name, std::string_view also_allowed) noexcept {
    const auto is_digit = [](char one) { return one >= '0' && one <= '9'; };
    return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, [&](char one) {
        return is_digit(one) || (one >= 'a' && one <= 'z') || (one >= 'A' && one <= 'Z') ||
               also_allowed.contains(one);
    });
}

std::shared_ptr<const description> checked(description wanted) {
    if (!is_identifier(wanted.name, "_:")) {
        refuse(wanted, "a name has letters, digits, _ and : only, and does not begin with a digit");
    }
    for (const std::string& label : wanted.labels) {
        const std::string subject = "the label \"" + label + "\" ";
        if (!is_identifier(label, "_")) {
            refuse(wanted, subject + "must have letters, digits and _ only, and no digit first");
        }
        if (label.starts_with("__") || (label == "le" && wanted.type == metric_type::histogram)) {
            refuse(wanted, subject + "is reserved");
        }
        if (std::ranges::count(wanted.labels, label) > 1) refuse(wanted, subject + "comes twice");
    }
    std::vector<double>& bounds = wanted.bounds;
    if (std::ranges::any_of(bounds, [](double one) { return std::isnan(one); }) ||
        std::ranges::adjacent_find(bounds, std::greater_equal{}) != bounds.end()) {
        refuse(wanted, "each bucket's bound must be above the one before");
    }
    if (!bounds.empty() && std::isinf(bounds.back()) && bounds.back() > 0) bounds.pop_back();
    return std::make_shared<const description>(std::move(wanted));
}

/// Those that begin its lines.
std::vector<std::string> names_of(const description& about) {
    if (about.type != metric_type::histogram) return {about.name};
    return {about.name, about.name + "_bucket", about.name + "_sum", about.name + "_count"};
}

} // namespace

class metric {
public:
    using computation = std::function<void(const report_series&)>;

    explicit metric(description wanted)
        : about(checked(std::move(wanted))), stored(std::make_shared<series_table>(about)) {}
    metric(description wanted, computation read)
        : about(checked(std::move(wanted))), read_(std::move(read)) {
        if (!read_) refuse(*about, "its function is empty");
    }

    void write(exposition& out) {
        out.begin(about->name, about->type, about->help);
        if (stored != nullptr) {
            stored->write(out);
            return;
        }
        series_table reported(about);
        const std::lock_guard hold(reading_);
        if (!read_) return;
        read_([&](label_values values, double value) {
            gauge(reported.find_or_make(values)).add(value);
        });
        reported.write(out);
    }

    void stop_computing() noexcept {
        const std::lock_guard hold(reading_);
        read_ = nullptr;
    }

    const std::shared_ptr<const description> about;
    const std::shared_ptr<series_table> stored; // null if it is computed

private:
    mutex reading_;
    computation read_;
};

class metric_table {
public:
    explicit metric_table(runtime_metrics runtime) noexcept
        : has_runtime_(runtime == runtime_metrics::included) {}

    void add(const std::shared_ptr<metric>& fresh) {
        const description& about = *fresh->about;
        if (has_runtime_ && is_runtime_name(about.name)) refuse(about, "the name is the runtime's");
        const std::vector<std::string> names = names_of(about);
        const std::lock_guard hold(lock_);
        for (const std::string& name : names) {
            if (taken_.contains(name)) refuse(about, name + " is taken");
        }
        taken_.insert(names.begin(), names.end());
        metrics_.emplace(about.name, fresh);
    }

    std::shared_ptr<series_table> add_stored(description wanted) {
        const auto fresh = std::make_shared<metric>(std::move(wanted));
        add(fresh);
        return fresh->stored;
    }

    void remove_computed(const metric& spent) noexcept {
        const std::lock_guard hold(lock_);
        taken_.erase(spent.about->name);
        metrics_.erase(spent.about->name);
    }

    std::string text() {
        std::vector<std::shared_ptr<metric>> all; // the program's functions run without the lock
        {
            const std::lock_guard hold(lock_);
            for (const auto& [name, one] : metrics_) all.push_back(one);
        }
        exposition out;
        if (has_runtime_) write_runtime_metrics(out);
        for (const auto& one : all) one->write(out);
        return std::move(out).take();
    }

private:
    const bool has_runtime_;
    mutex lock_;
    std::map<std::string, std::shared_ptr<metric>> metrics_;
    std::set<std::string> taken_;
};

namespace {

metric::computation unlabelled(std::function<double()> read) {
    if (!read) return nullptr;
    return [read = std::move(read)](const report_series& report) { report({}, read()); };
}

} // namespace
} // namespace detail

using detail::description;
using detail::metric_type;

registration& registration::operator=(registration&& other) noexcept {
    registration taken(std::move(other));
    table_.swap(taken.table_);
    metric_.swap(taken.metric_);
    return *this;
}

registration::~registration() {
    if (metric_ == nullptr) return;
    if (const auto table = table_.lock()) table->remove_computed(*metric_);
    metric_->stop_computing();
}

registry::registry(runtime_metrics runtime)
    : table_(std::make_shared<detail::metric_table>(runtime)) {}

registry::~registry() = default;

counter registry::add_counter(std::string name, std::string help) {
    return add_counters(std::move(name), std::move(help), {}).with({});
}

gauge registry::add_gauge(std::string name, std::string help) {
    return add_gauges(std::move(name), std::move(help), {}).with({});
}

histogram registry::add_histogram(std::string name, std::string help, std::vector<double> buckets) {
    return add_histograms(std::move(name), std::move(help), {}, std::move(buckets)).with({});
}

family<counter> registry::add_counters(std::string name, std::string help, label_names labels) {
    return family<counter>(table_->add_stored(
        {std::move(name), std::move(help), metric_type::counter, std::move(labels)}));
}

family<gauge> registry::add_gauges(std::string name, std::string help, label_names labels) {
    return family<gauge>(table_->add_stored(
        {std::move(name), std::move(help), metric_type::gauge, std::move(labels)}));
}

family<histogram> registry::add_histograms(std::string name, std::string help, label_names labels,
                                           std::vector<double> buckets) {
    return family<histogram>(
        table_->add_stored({std::move(name), std::move(help), metric_type::histogram,
                            std::move(labels), std::move(buckets)}));
}

registration registry::compute_counter(std::string name, std::string help,
                                       std::function<double()> read) {
    return compute_counters(std::move(name), std::move(help), {},
                            detail::unlabelled(std::move(read)));
}

registration registry::compute_gauge(std::string name, std::string help,
                                     std::function<double()> read) {
    return compute_gauges(std::move(name), std::move(help), {},
                          detail::unlabelled(std::move(read)));
}

registration registry::compute_counters(std::string name, std::string help, label_names labels,
                                        std::function<void(const report_series&)> read) {
    return enrol(std::make_shared<detail::metric>(
        description{std::move(name), std::move(help), metric_type::counter, std::move(labels)},
        std::move(read)));
}

registration registry::compute_gauges(std::string name, std::string help, label_names labels,
                                      std::function<void(const report_series&)> read) {
    return enrol(std::make_shared<detail::metric>(
        description{std::move(name), std::move(help), metric_type::gauge, std::move(labels)},
        std::move(read)));
}

registration registry::enrol(std::shared_ptr<detail::metric> computed) {
    table_->add(computed);
    registration kept;
    kept.table_ = table_;
    kept.metric_ = std::move(computed);
    return kept;
}

std::string registry::text() const {
    return table_->text();
}

registry& default_registry() {
    static auto* const shared = new registry; // goroutines may use it during exit
    return *shared;
}

} // namespace gort::prometheus
