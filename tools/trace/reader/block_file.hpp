// A trace as a sequence of checked blocks.
#pragma once

#include "reader/reader.hpp"

#include <optional>

namespace gort::trace_tool {

struct block {
    trace_format::block kind{};
    std::string payload;
};

/// It reads rather than maps, since a program that runs again truncates its trace.
class block_file {
public:
    static constexpr std::uint64_t first_block = trace_format::magic.size() + 4;

    /// Checks that it is a trace, of a version that we know.
    explicit block_file(std::string path);

    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// Nothing if the file ends before the block does.
    [[nodiscard]] std::optional<block> read_block(std::uint64_t offset) const;

    [[noreturn]] void refuse(const std::string& why) const;
    [[noreturn]] void refuse_block(std::uint64_t offset, const std::string& why) const;

private:
    struct descriptor {
        explicit descriptor(int opened) : number(opened) {}
        descriptor(const descriptor&) = delete;
        descriptor& operator=(const descriptor&) = delete;
        ~descriptor();
        int number;
    };

    [[nodiscard]] std::string read(std::uint64_t offset, std::size_t most) const;
    [[noreturn]] void refuse_for_errno() const;

    std::string path_;
    descriptor file_;
    std::uint64_t size_ = 0;
};

} // namespace gort::trace_tool
