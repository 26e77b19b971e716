// The values behind counters, gauges and histograms.
#pragma once

#include "exposition.hpp"

#include <gort/prometheus.hpp>
#include <gort/shared_mutex.hpp>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gort::prometheus::detail {

struct description {
    std::string name;
    std::string help;
    metric_type type;
    label_names labels;
    std::vector<double> bounds = {}; // NOLINT(*-redundant-member-init): only a histogram has them
};

/// On a cache line of its own, since series are updated from different cores.
class alignas(64) series {
public:
    explicit series(std::shared_ptr<const description> its_metric);

    [[nodiscard]] double value() const noexcept;
    void write(exposition& out, std::string_view labels) const;

    const std::shared_ptr<const description> about;
    /// A counter's steps of one, which need no loop of compare-and-swap.
    std::atomic<std::uint64_t> steps{0};
    /// The rest of the value, or a histogram's sum.
    std::atomic<double> amount{0};
    std::vector<std::atomic<std::uint64_t>> buckets;
};

/// The series of one metric.
class series_table {
public:
    explicit series_table(std::shared_ptr<const description> its_metric) noexcept
        : about_(std::move(its_metric)) {}

    std::shared_ptr<series> find_or_make(label_values values);
    bool remove(label_values values);
    void write(exposition& out) const;

private:
    [[nodiscard]] std::string labels_text(label_values values) const;

    std::shared_ptr<const description> about_;
    mutable shared_mutex lock_;
    std::map<std::string, std::shared_ptr<series>> series_; // by the text of their labels
    std::shared_ptr<series> overflow_;                      // among them, once there is one
};

} // namespace gort::prometheus::detail
