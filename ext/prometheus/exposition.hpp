// Prometheus's text format, version 0.0.4.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace gort::prometheus::detail {

enum class metric_type : std::uint8_t { counter, gauge, histogram };

/// Adds `name="value"` to a list of labels.
void append_label(std::string& labels, std::string_view name, std::string_view value);

class exposition {
public:
    /// The lines that follow belong to this metric. `name` outlives them.
    void begin(std::string_view name, metric_type type, std::string_view help);
    void add(std::string_view labels, double value);
    /// `counts` are those of each bucket alone, and one more than `bounds`.
    void add_histogram(std::string_view labels, std::span<const double> bounds,
                       std::span<const std::uint64_t> counts, double sum);

    [[nodiscard]] std::string take() && { return std::move(text_); }

private:
    void add_line(std::string_view suffix, std::string_view labels, double value);

    std::string_view name_;
    std::string text_;
};

} // namespace gort::prometheus::detail
