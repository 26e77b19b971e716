// The values behind counters, gauges and histograms.
#pragma once

#include "exposition.hpp"
#include "tally.hpp"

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

/// Its cache lines are apart from other series', and from its count of references.
class alignas(64) series {
public:
    explicit series(std::shared_ptr<const description> its_metric);

    [[nodiscard]] double value() const noexcept;
    void write(exposition& out, std::string_view labels) const;

    const std::shared_ptr<const description> about;
    /// A counter's steps of one and the rest of its value, or a histogram's buckets and sum.
    tally added;
    /// A gauge's, which has no stripes: their sum could be a value that it never had.
    std::atomic<double> level{0};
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
    struct entry {
        /// A busy series has a count of references for each core, or handing it out would make
        /// them all write one.
        void make_handles_for_cores();
        [[nodiscard]] bool wants_handles_for_cores() const noexcept {
            return for_cores.empty() && one->added.is_striped();
        }
        [[nodiscard]] const std::shared_ptr<series>& handle() const noexcept {
            return for_cores.empty() ? one : for_cores[own_stripe()];
        }

        std::shared_ptr<series> one;
        std::vector<std::shared_ptr<series>> for_cores = {}; // NOLINT(*-redundant-member-init)
    };

    [[nodiscard]] std::string labels_text(label_values values) const;
    /// Needs the lock. In a full table, labels that it lacks give the overflow.
    [[nodiscard]] entry* find(const std::string& labels);
    /// Needs the lock for writing.
    [[nodiscard]] entry& make(std::string labels);

    std::shared_ptr<const description> about_;
    mutable shared_mutex lock_;
    std::map<std::string, entry> series_; // by the text of their labels
    entry* overflow_ = nullptr;           // among them, once there is one
};

} // namespace gort::prometheus::detail
