// One trace file that is being written. For the writer thread only.
#pragma once

#include "trace/chunks.hpp"
#include "trace/encoding.hpp"
#include "trace/ticks.hpp"

#include <gort/trace.hpp>

#include <span>
#include <string>
#include <vector>

namespace gort::detail::trace {

/// An open descriptor, and what to call it in errors.
class destination {
public:
    /// Both throw std::system_error; the first with errc::device_or_resource_busy if the file is
    /// being traced to.
    explicit destination(const std::string& path);
    explicit destination(int descriptor);
    destination(destination&& other) noexcept;
    destination& operator=(destination&&) = delete;
    ~destination();

    /// Returns an error number, or zero.
    [[nodiscard]] int write(std::span<const std::byte> bytes) const noexcept;
    [[noreturn]] void fail(int error) const;

private:
    int descriptor_;
    std::string name_;
    bool locks_ = false;
};

class file {
public:
    /// Writes nothing before add_events() or flush(), since a pipe may have no reader yet.
    /// `origin` is when recording began, and `begin` the tick from which the events are complete.
    file(destination target, ticks::moment origin, std::uint64_t begin);

    void add_clock();
    void add_census();
    /// The part of `source` from `from` up to `to`.
    void add_events(const chunk& source, std::uint32_t from, std::uint32_t to);
    void add_loss(const chunk& source);
    void flush() noexcept;
    /// Throws std::system_error if any write has failed.
    trace_totals finish(std::uint64_t end);

private:
    void add_new_sites();
    void add_stream(std::uint32_t stream, std::span<const std::byte> events);
    template <class... Fields>
    void add_block(trace_format::block kind, std::span<const std::byte> tail, Fields... fields);

    destination target_;
    std::vector<std::byte> pending_;
    std::size_t site_bytes_ = 0;
    nanos last_clock_ = 0;
    trace_totals totals_{};
    int error_ = 0; // after one, nothing more is written, so that the file is merely cut short
};

} // namespace gort::detail::trace
