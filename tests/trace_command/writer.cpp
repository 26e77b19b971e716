#include "writer.hpp"

#include <fstream>
#include <sstream>

#include <sys/mman.h>
#include <unistd.h>

namespace gort::test {
namespace {

void append_field(std::string& out, const trace_field& field) {
    std::uint64_t rest = field.text ? field.text->size() : field.number;
    for (; rest >= 0x80; rest >>= 7) out += static_cast<char>(rest | 0x80);
    out += static_cast<char>(rest);
    if (field.text) out += *field.text;
}

} // namespace

std::string encode_fields(trace_fields fields) {
    std::string out;
    for (const trace_field& field : fields) append_field(out, field);
    return out;
}

std::string encode_block(trace_format::block kind, std::string_view payload) {
    trace_format::block_header header{kind, static_cast<std::uint32_t>(payload.size()),
                                      trace_format::checksum(std::as_bytes(std::span(payload))), 0};
    header.header_check = trace_format::checksum(std::as_bytes(std::span(&header, 1)).first(12));
    return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(payload);
}

trace_writer::trace_writer(const std::string& program, const std::string& file)
    : bytes_("\x89GORT\r\n\x1a\1\0\0\0", 12) {
    using enum trace_format::block;
    block(process, encode_fields({42, 2, 1'700'000'000'000'000'000, program}));
    block(clock, encode_fields({origin, 5'000'000}));
    block(clock, encode_fields({origin + 1000, 5'001'000}));
    for (int id = 1; id <= 9; ++id) block(sites, encode_fields({id, id, file, "f"}));
    block(begin, encode_fields({origin}));
}

trace_writer& trace_writer::on(std::uint64_t stream) {
    flush();
    stream_ = stream;
    return *this;
}

trace_writer& trace_writer::at(std::int64_t time, trace_format::event kind, trace_fields fields) {
    if (events_.size() > 60'000) flush();
    stream_place& place = streams_[stream_];
    if (kind == trace_format::event::sync) place = {};
    events_ += static_cast<char>(kind);
    append_field(events_, origin + time - place.tick);
    place.tick = origin + time;
    for (const trace_field& field : fields) {
        if (field.is_object) {
            const auto change = static_cast<std::int64_t>(field.number - place.object);
            append_field(events_, (change << 1) ^ (change >> 63));
            place.object = field.number;
        } else {
            append_field(events_, field);
        }
    }
    return *this;
}

trace_writer& trace_writer::block(trace_format::block kind, std::string_view payload) {
    flush();
    bytes_ += encode_block(kind, payload);
    return *this;
}

trace_writer& trace_writer::lose(std::uint64_t count, std::int64_t from, std::int64_t to) {
    return block(trace_format::block::lost,
                 encode_fields({stream_, count, origin + from, origin + to}));
}

std::string trace_writer::unfinished() {
    flush();
    return bytes_;
}

std::string trace_writer::finish(std::int64_t time) {
    return unfinished() + encode_block(trace_format::block::end, encode_fields({origin + time}));
}

void trace_writer::flush() {
    if (events_.empty()) return;
    bytes_ += encode_block(trace_format::block::events, encode_fields({stream_}) + events_);
    events_.clear();
}

void mend_checksums(std::string& bytes) {
    trace_format::block_header header{};
    for (std::size_t offset = 12; offset + sizeof header <= bytes.size();) {
        std::memcpy(&header, &bytes[offset], sizeof header);
        const std::string mended = encode_block(
            header.kind, std::string_view(bytes).substr(offset + sizeof header, header.size));
        bytes.replace(offset, mended.size(), mended);
        offset += mended.size();
    }
}

memory_file::memory_file(std::string_view bytes) : descriptor_(memfd_create("trace", 0)) {
    if (descriptor_ < 0 || write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes)) {
        throw std::runtime_error("cannot make a file in memory");
    }
}

memory_file::~memory_file() {
    close(descriptor_);
}

std::string memory_file::path() const {
    return "/proc/self/fd/" + std::to_string(descriptor_);
}

std::string contents_of(const std::string& path) {
    std::ostringstream all;
    all << std::ifstream(path, std::ios::binary).rdbuf();
    return all.str();
}

} // namespace gort::test
