#include "reader/block_file.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gort::trace_tool {

block_file::descriptor::~descriptor() {
    if (number >= 0) ::close(number);
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
block_file::block_file(std::string path)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status{};
    if (file_.number < 0 || ::fstat(file_.number, &status) != 0) refuse_for_errno();
    if (!S_ISREG(status.st_mode)) refuse("not a regular file");
    size_ = static_cast<std::uint64_t>(status.st_size);

    const std::string start = read(0, first_block);
    if (start.empty()) refuse("the file is empty");
    const std::size_t compared = std::min(start.size(), trace_format::magic.size());
    if (std::memcmp(start.data(), trace_format::magic.data(), compared) != 0) {
        refuse("not a gort trace");
    }
    if (start.size() < first_block) refuse("the trace was cut short before it began");
    std::uint32_t version = 0;
    std::memcpy(&version, &start[compared], sizeof version);
    if (version == 0) refuse("the trace is damaged: there is no format version 0");
    if (version > trace_format::version) {
        refuse("the trace has format version " + std::to_string(version) +
               ", and this gort-trace reads up to version " +
               std::to_string(trace_format::version) + "; use a newer one");
    }
}

std::optional<block> block_file::read_block(std::uint64_t offset) const {
    trace_format::block_header header{};
    const std::string header_bytes = read(offset, sizeof header);
    if (header_bytes.size() < sizeof header) return std::nullopt;
    std::memcpy(&header, header_bytes.data(), sizeof header);
    const auto checked =
        std::as_bytes(std::span(header_bytes)).first(sizeof header - sizeof header.header_check);
    if (trace_format::checksum(checked) != header.header_check) {
        refuse_block(offset, "the checksum of its header is wrong");
    }
    if (header.size > trace_format::largest_payload) refuse_block(offset, "it is too large");

    block whole{header.kind, read(offset + sizeof header, header.size)};
    if (whole.payload.size() < header.size) return std::nullopt;
    if (trace_format::checksum(std::as_bytes(std::span(whole.payload))) != header.payload_check) {
        refuse_block(offset, "its checksum is wrong");
    }
    return whole;
}

// A trace that is still being written is read up to the size that it had when it was opened.
std::string block_file::read(std::uint64_t offset, std::size_t most) const {
    std::string bytes(std::min<std::uint64_t>(most, size_ - std::min(offset, size_)), '\0');
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count = ::pread(file_.number, &bytes[done], bytes.size() - done,
                                      static_cast<off_t>(offset + done));
        if (count == 0) refuse("the file changed while it was being read");
        if (count < 0 && errno != EINTR) refuse_for_errno();
        if (count > 0) done += static_cast<std::size_t>(count);
    }
    return bytes;
}

void block_file::refuse(const std::string& why) const {
    throw bad_trace(path_ + ": " + why);
}

void block_file::refuse_block(std::uint64_t offset, const std::string& why) const {
    refuse("the trace is damaged in the block at byte " + std::to_string(offset) + ": " + why);
}

void block_file::refuse_for_errno() const {
    refuse(std::generic_category().message(errno));
}

} // namespace gort::trace_tool
