// Makes traces by hand, including those that the tracer never would.
//
//     trace_writer trace;
//     trace.on(2).at(0, sync, {thread, processor, 0}).at(10, run, {7, 0, 0});
//     const memory_file file(trace.finish(100));
#pragma once

#include "base/trace_format.hpp"

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace gort::test {

struct address {
    std::uint64_t value;
};

struct trace_field {
    template <class Number>
    trace_field(Number value) : number(static_cast<std::uint64_t>(value)) {}
    trace_field(address object) : number(object.value), is_object(true) {}
    trace_field(const std::string& value) : text(value) {}
    trace_field(const char* value) : text(value) {}

    std::uint64_t number = 0;
    bool is_object = false;
    std::optional<std::string> text;
};

using trace_fields = std::initializer_list<trace_field>;

[[nodiscard]] std::string encode_fields(trace_fields fields);
[[nodiscard]] std::string encode_block(trace_format::block kind, std::string_view payload);

/// A tick is a nanosecond, and site N is line N of `file`, up to 9.
class trace_writer {
public:
    /// The tick of time 0.
    static constexpr std::int64_t origin = 1'000'000;

    explicit trace_writer(const std::string& program = "test", const std::string& file = "a.cpp");

    /// Starts a new block, of that stream.
    trace_writer& on(std::uint64_t stream);
    trace_writer& at(std::int64_t time, trace_format::event kind, trace_fields fields = {});
    trace_writer& block(trace_format::block kind, std::string_view payload);
    trace_writer& lose(std::uint64_t count, std::int64_t from, std::int64_t to);

    /// Without the last block, and with it.
    std::string unfinished();
    std::string finish(std::int64_t time);

private:
    struct stream_place {
        std::int64_t tick = 0;
        std::uint64_t object = 0;
    };

    void flush();

    std::string bytes_;
    std::string events_;
    std::uint64_t stream_ = 0;
    std::map<std::uint64_t, stream_place> streams_;
};

/// Makes every block's checksums right again, as far as the blocks can be told apart.
void mend_checksums(std::string& bytes);

class memory_file {
public:
    explicit memory_file(std::string_view bytes = {});
    memory_file(const memory_file&) = delete;
    memory_file& operator=(const memory_file&) = delete;
    ~memory_file();

    /// Child processes can open it too.
    [[nodiscard]] std::string path() const;

private:
    int descriptor_;
};

[[nodiscard]] std::string contents_of(const std::string& path);

} // namespace gort::test
