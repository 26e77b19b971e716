// A column of a page's table: numbers in the narrowest typed array that holds them.
#pragma once

#include "output/text.hpp"

namespace gort::trace_tool {

class column {
public:
    void push(std::uint64_t value);
    /// Deflated, and in base64.
    [[nodiscard]] json encode() const;

private:
    void widen(std::size_t width);

    std::size_t width_ = 1; // in bytes; at 8 they are doubles
    std::string bytes_;
};

template <std::size_t Count>
class table {
public:
    explicit table(const std::array<const char*, Count>& names) : names_(names) {}

    template <class... Values>
        requires(sizeof...(Values) == Count)
    void push(Values... values) {
        column* next = columns_.data();
        ((next++)->push(static_cast<std::uint64_t>(values)), ...);
        ++length_;
    }

    [[nodiscard]] std::size_t length() const { return length_; }

    [[nodiscard]] json encode(const progress_report& progress = {}) const {
        json columns = json::object();
        for (std::size_t index = 0; index < Count; ++index) {
            if (progress) progress(static_cast<double>(index) / Count);
            columns.add(names_[index], columns_[index].encode());
        }
        return json::object().add("length", length_).add("columns", columns);
    }

private:
    std::array<const char*, Count> names_;
    std::array<column, Count> columns_;
    std::size_t length_ = 0;
};

} // namespace gort::trace_tool
