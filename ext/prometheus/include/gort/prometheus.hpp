// The runtime's metrics and the program's own, in Prometheus's text format.
//
//     auto& metrics = gort::prometheus::default_registry();
//     auto hits = metrics.add_counter("cache_hits_total", "Reads that found their key.");
//     auto replies = metrics.add_counters("replies_total", "Replies sent.", {"route", "code"});
//     hits.add();
//     replies.with({"/items", "200"}).add();
//     std::string page = metrics.text();
//
// Counters, gauges, histograms and families are cheap shared handles, which may outlive their
// registry. Any goroutine or thread may use anything here at any time.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gort::prometheus {

namespace detail {
class series;
class series_table;
class metric;
class metric_table;
} // namespace detail

/// For the Content-Type header of a reply that carries registry::text().
inline constexpr std::string_view content_type = "text/plain; version=0.0.4; charset=utf-8";

/// A family's further label values share one series, in which every label is "_overflow".
inline constexpr std::size_t max_series = 10'000;

/// A total that only grows.
class counter {
public:
    void add() const noexcept;
    /// Throws std::invalid_argument if `amount` is negative or not a number.
    void add(double amount) const;
    [[nodiscard]] double value() const noexcept;

    explicit counter(std::shared_ptr<detail::series> state) noexcept : state_(std::move(state)) {}

private:
    std::shared_ptr<detail::series> state_;
};

/// A value that goes up and down.
class gauge {
public:
    void set(double value) const noexcept;
    void add(double amount = 1) const noexcept;
    void subtract(double amount = 1) const noexcept { add(-amount); }
    [[nodiscard]] double value() const noexcept;

    explicit gauge(std::shared_ptr<detail::series> state) noexcept : state_(std::move(state)) {}

private:
    std::shared_ptr<detail::series> state_;
};

/// Counts of values by size.
class histogram {
public:
    /// Throws std::invalid_argument if `value` is not a number.
    void observe(double value) const;
    /// In seconds.
    void observe(std::chrono::duration<double> time) const { observe(time.count()); }

    explicit histogram(std::shared_ptr<detail::series> state) noexcept : state_(std::move(state)) {}

private:
    std::shared_ptr<detail::series> state_;
};

/// Upper bounds for a histogram of times: 1, 2.5 and 5 in each decade from 100 µs to 10 s.
std::vector<double> latency_buckets();
/// `count` upper bounds, each `factor` times the one before.
std::vector<double> exponential_buckets(double first, double factor, std::size_t count);

using label_names = std::vector<std::string>;
/// One for each of the names, in their order. They may be any text; a byte that is null or not
/// UTF-8 becomes U+FFFD. Whatever takes these throws std::invalid_argument if their number is
/// wrong.
using label_values = std::initializer_list<std::string_view>;

/// Series of one name, told apart by their labels.
template <class Series>
class family {
public:
    /// Finds or makes a series. On a hot path, keep the result.
    [[nodiscard]] Series with(label_values values) const;
    /// Stops reporting a series. False if there was none.
    bool remove(label_values values) const; // NOLINT(modernize-use-nodiscard)

    explicit family(std::shared_ptr<detail::series_table> table) noexcept
        : table_(std::move(table)) {}

private:
    std::shared_ptr<detail::series_table> table_;
};

extern template class family<counter>;
extern template class family<gauge>;
extern template class family<histogram>;

/// Keeps a computed metric in its registry. The destructor waits for a scrape that is calling the
/// function, so that may use whatever outlives this.
class [[nodiscard]] registration {
public:
    registration() = default;
    registration(registration&& other) noexcept = default;
    registration& operator=(registration&& other) noexcept;
    ~registration();

private:
    friend class registry;
    std::weak_ptr<detail::metric_table> table_;
    std::shared_ptr<detail::metric> metric_;
};

/// What a computed metric with labels calls for each series. Values for the same labels add up.
using report_series = std::function<void(label_values, double value)>;

/// Whether a registry reports the gort_ and process_ metrics.
enum class runtime_metrics : bool { omitted, included };

/// Each function that adds a metric throws std::invalid_argument if a name is malformed or taken,
/// or if buckets do not increase. By convention a counter's name ends in _total.
class registry {
public:
    explicit registry(runtime_metrics runtime = runtime_metrics::included);
    registry(const registry&) = delete;
    registry& operator=(const registry&) = delete;
    ~registry();

    counter add_counter(std::string name, std::string help);
    gauge add_gauge(std::string name, std::string help);
    /// `buckets` are upper bounds; one for infinity is added.
    histogram add_histogram(std::string name, std::string help,
                            std::vector<double> buckets = latency_buckets());

    family<counter> add_counters(std::string name, std::string help, label_names labels);
    family<gauge> add_gauges(std::string name, std::string help, label_names labels);
    family<histogram> add_histograms(std::string name, std::string help, label_names labels,
                                     std::vector<double> buckets = latency_buckets());

    // Values that are computed at each scrape, by whoever calls text(). The function may wait. It
    // is never called twice at once. What it throws leaves text().

    registration compute_counter(std::string name, std::string help, std::function<double()> read);
    registration compute_gauge(std::string name, std::string help, std::function<double()> read);
    registration compute_counters(std::string name, std::string help, label_names labels,
                                  std::function<void(const report_series&)> read);
    registration compute_gauges(std::string name, std::string help, label_names labels,
                                std::function<void(const report_series&)> read);

    /// Every metric as it stands now.
    [[nodiscard]] std::string text() const;

private:
    registration enrol(std::shared_ptr<detail::metric> computed);

    std::shared_ptr<detail::metric_table> table_;
};

/// The one that gort::debug_server serves unless it is given another. It is never destroyed.
registry& default_registry();

} // namespace gort::prometheus
