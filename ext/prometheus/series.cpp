#include "series.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>

namespace gort::prometheus {
namespace detail {

series::series(std::shared_ptr<const description> its_metric)
    : about(std::move(its_metric)), added(about->bounds.size() + 1) {}

double series::value() const noexcept {
    return static_cast<double>(added.count(0)) + added.sum() +
           level.load(std::memory_order_relaxed);
}

void series::write(exposition& out, std::string_view labels) const {
    if (about->type != metric_type::histogram) {
        out.add(labels, value());
        return;
    }
    std::vector<std::uint64_t> counts(about->bounds.size() + 1);
    for (std::size_t bucket = 0; bucket < counts.size(); ++bucket)
        counts[bucket] = added.count(bucket);
    out.add_histogram(labels, about->bounds, counts, added.sum());
}

void series_table::entry::make_handles_for_cores() {
    struct alignas(64) holder {
        std::shared_ptr<series> kept;
    };
    std::vector<std::shared_ptr<series>> handles(stripe_count());
    for (auto& each : handles) each = {std::make_shared<holder>(holder{one}), one.get()};
    for_cores = std::move(handles);
}

std::string series_table::labels_text(label_values values) const {
    const label_names& names = about_->labels;
    if (values.size() != names.size()) {
        throw std::invalid_argument("gort: the metric " + about_->name + " needs " +
                                    std::to_string(names.size()) + " label values, not " +
                                    std::to_string(values.size()));
    }
    std::string text;
    for (std::size_t i = 0; i < names.size(); ++i) append_label(text, names[i], values.begin()[i]);
    return text;
}

series_table::entry* series_table::find(const std::string& labels) {
    if (const auto found = series_.find(labels); found != series_.end()) return &found->second;
    return series_.size() >= max_series ? overflow_ : nullptr;
}

series_table::entry& series_table::make(std::string labels) {
    const bool overflows = series_.size() >= max_series;
    if (overflows) {
        labels.clear();
        for (const std::string& name : about_->labels) append_label(labels, name, "_overflow");
    }
    entry fresh{std::make_shared<series>(about_)};
    entry& made = series_.try_emplace(std::move(labels), std::move(fresh)).first->second;
    if (overflows) overflow_ = &made;
    return made;
}

std::shared_ptr<series> series_table::find_or_make(label_values values) {
    std::string labels = labels_text(values);
    {
        const std::shared_lock hold(lock_);
        const entry* const found = find(labels);
        if (found != nullptr && !found->wants_handles_for_cores()) return found->handle();
    }
    const std::lock_guard hold(lock_);
    entry* found = find(labels);
    if (found == nullptr) found = &make(std::move(labels));
    if (found->wants_handles_for_cores()) found->make_handles_for_cores();
    return found->handle();
}

bool series_table::remove(label_values values) {
    const std::string labels = labels_text(values);
    const std::lock_guard hold(lock_);
    const auto removed = series_.extract(labels);
    if (removed && &removed.mapped() == overflow_) overflow_ = nullptr;
    return !removed.empty();
}

void series_table::write(exposition& out) const {
    const std::shared_lock hold(lock_);
    for (const auto& [labels, each] : series_) each.one->write(out, labels);
}

} // namespace detail

void counter::add() const noexcept {
    state_->added.increment(0);
}

void counter::add(double amount) const {
    if (std::isnan(amount) || amount < 0) {
        throw std::invalid_argument("gort: the counter " + state_->about->name +
                                    " cannot grow by " + std::to_string(amount));
    }
    state_->added.add_to_sum(amount);
}

double counter::value() const noexcept {
    return state_->value();
}

void gauge::set(double value) const noexcept {
    state_->level.store(value, std::memory_order_relaxed);
}

void gauge::add(double amount) const noexcept {
    state_->level.fetch_add(amount, std::memory_order_relaxed);
}

double gauge::value() const noexcept {
    return state_->value();
}

void histogram::observe(double value) const {
    if (std::isnan(value)) {
        throw std::invalid_argument("gort: the histogram " + state_->about->name +
                                    " was given a value that is not a number");
    }
    const std::vector<double>& bounds = state_->about->bounds;
    const auto bucket = std::ranges::lower_bound(bounds, value) - bounds.begin();
    state_->added.increment(static_cast<std::size_t>(bucket));
    state_->added.add_to_sum(value);
}

std::vector<double> latency_buckets() {
    return {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
            0.05,   0.1,     0.25,   0.5,   1,      2.5,   5,    10};
}

std::vector<double> exponential_buckets(double first, double factor, std::size_t count) {
    std::vector<double> bounds(count);
    for (double& one : bounds) one = std::exchange(first, first * factor);
    return bounds;
}

template <class Series>
Series family<Series>::with(label_values values) const {
    return Series(table_->find_or_make(values));
}

template <class Series>
bool family<Series>::remove(label_values values) const {
    return table_->remove(values);
}

template class family<counter>;
template class family<gauge>;
template class family<histogram>;

} // namespace gort::prometheus
