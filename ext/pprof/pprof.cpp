// The numbers of the fields are those of proto/profile.proto in github.com/google/pprof.
#include <gort/pprof.hpp>

#include "modules.hpp"

#define ZLIB_CONST
#include <protozero/pbf_builder.hpp>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <limits>
#include <map>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace gort::pprof {
namespace {

using protozero::pbf_builder;
using tag = protozero::pbf_tag_type;

// NOLINTBEGIN(performance-enum-size): protozero asks for this type
enum class profile_field : tag {
    sample_type = 1,
    sample = 2,
    mapping = 3,
    location = 4,
    function = 5,
    string_table = 6,
    time_nanos = 9,
    duration_nanos = 10,
    period_type = 11,
    period = 12,
};
enum class value_type_field : tag { type = 1, unit };
enum class sample_field : tag { location_id = 1, value, label };
enum class label_field : tag { key = 1, text };
enum class mapping_field : tag {
    id = 1,
    memory_start,
    memory_limit,
    file_offset,
    filename,
    build_id,
    has_functions,
    has_filenames,
    has_line_numbers,
    has_inline_frames,
};
enum class location_field : tag { id = 1, mapping_id, address, line };
enum class line_field : tag { function_id = 1, line };
enum class function_field : tag { id = 1, name, system_name, filename };
// NOLINTEND(performance-enum-size)

/// Everything's id is its place plus one.
class encoder {
public:
    explicit encoder(const profile& taken) : taken_(taken) {}

    std::string run() && {
        intern("");
        add_header();
        for (const profile::sample& one : taken_.samples) add_sample(one);
        for (std::size_t place = 0; place < taken_.locations.size(); ++place) add_location(place);
        for (std::size_t place = 0; place < segments_.size(); ++place) add_mapping(place);
        add_functions();
        for (const std::string_view text : strings_) {
            top_.add_string(profile_field::string_table, text.data(), text.size());
        }
        return std::move(bytes_);
    }

private:
    /// What is known of any of a segment's addresses. If nothing is, pprof looks for its file.
    struct coverage {
        bool functions = false;
        bool lines = false;
    };

    /// `text` outlives the encoder.
    std::int64_t intern(std::string_view text) {
        const auto [place, is_new] = string_places_.try_emplace(text, std::ssize(strings_));
        if (is_new) strings_.push_back(text);
        return place->second;
    }

    void add_value_type(profile_field field, std::string_view type, std::string_view unit) {
        pbf_builder<value_type_field> message(top_, field);
        message.add_int64(value_type_field::type, intern(type));
        message.add_int64(value_type_field::unit, intern(unit));
    }

    // The types have the names that Go gives them, which other tools know.
    void add_header() {
        std::int64_t period = 1;
        if (taken_.kind == profile_kind::processor_time) {
            add_value_type(profile_field::sample_type, "samples", "count");
            add_value_type(profile_field::sample_type, "cpu", "nanoseconds");
            add_value_type(profile_field::period_type, "cpu", "nanoseconds");
            period = taken_.period.count();
        } else if (taken_.kind == profile_kind::blocked_time) {
            add_value_type(profile_field::sample_type, "contentions", "count");
            add_value_type(profile_field::sample_type, "delay", "nanoseconds");
            add_value_type(profile_field::period_type, "contentions", "count");
        } else {
            add_value_type(profile_field::sample_type, "goroutine", "count");
            add_value_type(profile_field::period_type, "goroutine", "count");
        }
        top_.add_int64(profile_field::period, period);
        top_.add_int64(profile_field::time_nanos,
                       std::chrono::nanoseconds(taken_.began.time_since_epoch()).count());
        top_.add_int64(profile_field::duration_nanos, taken_.duration.count());
    }

    void add_sample(const profile::sample& one) {
        std::vector<std::uint64_t> ids;
        ids.reserve(one.stack.size());
        for (const std::size_t place : one.stack) {
            if (place >= taken_.locations.size()) {
                throw std::invalid_argument(
                    "gort: a sample names a location that its profile lacks");
            }
            ids.push_back(place + 1);
        }
        const std::array<std::int64_t, 2> values{one.count, one.time.count()};
        pbf_builder<sample_field> message(top_, profile_field::sample);
        message.add_packed_uint64(sample_field::location_id, ids.begin(), ids.end());
        message.add_packed_int64(sample_field::value, values.begin(),
                                 values.end() - (taken_.kind == profile_kind::goroutines ? 1 : 0));
        if (one.state.empty()) return;
        pbf_builder<label_field> label(message, sample_field::label);
        label.add_int64(label_field::key, intern("state"));
        label.add_int64(label_field::text, intern(one.state));
    }

    void add_location(std::size_t place) {
        const profile::location& one = taken_.locations[place];
        pbf_builder<location_field> message(top_, profile_field::location);
        message.add_uint64(location_field::id, place + 1);
        message.add_uint64(location_field::address, one.address);
        coverage known;
        for (const profile::frame& frame : one.frames) {
            if (frame.function.empty()) continue;
            known = {true, known.lines || frame.line != 0};
            const auto function = functions_.try_emplace(
                {intern(frame.function), intern(frame.file)}, functions_.size() + 1);
            pbf_builder<line_field> line(message, location_field::line);
            line.add_uint64(line_field::function_id, function.first->second);
            line.add_int64(line_field::line, frame.line);
        }
        const auto segment = std::ranges::find_if(segments_, [&](const detail::code_segment& code) {
            return one.address >= code.start && one.address < code.end;
        });
        if (segment == segments_.end()) return;
        const auto segment_place = static_cast<std::size_t>(segment - segments_.begin());
        message.add_uint64(location_field::mapping_id, segment_place + 1);
        coverage_[segment_place].functions |= known.functions;
        coverage_[segment_place].lines |= known.lines;
    }

    void add_mapping(std::size_t place) {
        const detail::code_segment& one = segments_[place];
        pbf_builder<mapping_field> message(top_, profile_field::mapping);
        message.add_uint64(mapping_field::id, place + 1);
        message.add_uint64(mapping_field::memory_start, one.start);
        message.add_uint64(mapping_field::memory_limit, one.end);
        message.add_uint64(mapping_field::file_offset, one.file_offset);
        message.add_int64(mapping_field::filename, intern(one.path));
        message.add_int64(mapping_field::build_id, intern(one.build_id));
        message.add_bool(mapping_field::has_functions, coverage_[place].functions);
        message.add_bool(mapping_field::has_filenames, coverage_[place].lines);
        message.add_bool(mapping_field::has_line_numbers, coverage_[place].lines);
        message.add_bool(mapping_field::has_inline_frames, coverage_[place].lines);
    }

    void add_functions() {
        for (const auto& [name_and_file, id] : functions_) {
            pbf_builder<function_field> message(top_, profile_field::function);
            message.add_uint64(function_field::id, id);
            // Where the two names are equal, pprof shortens them as its -symbolize option says.
            message.add_int64(function_field::name, name_and_file.first);
            message.add_int64(function_field::system_name, name_and_file.first);
            message.add_int64(function_field::filename, name_and_file.second);
        }
    }

    const profile& taken_;
    const std::vector<detail::code_segment> segments_ = detail::loaded_code();
    std::vector<coverage> coverage_ = std::vector<coverage>(segments_.size());
    std::string bytes_;
    pbf_builder<profile_field> top_{bytes_};
    std::vector<std::string_view> strings_;
    std::map<std::string_view, std::int64_t> string_places_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
};

std::string gzip(const std::string& bytes) {
    if (bytes.size() > std::numeric_limits<std::int32_t>::max()) {
        throw std::length_error("gort: the profile is beyond the 2 GiB that its format allows");
    }
    constexpr int gzip_window_bits = 16 + MAX_WBITS;
    constexpr int memory_level = 8;
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, memory_level,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, decltype(&deflateEnd)> ending(&stream, &deflateEnd);
    std::string packed(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END) {
        throw std::runtime_error("gort: zlib could not compress the profile");
    }
    packed.resize(stream.total_out);
    return packed;
}

} // namespace

std::string encode(const profile& taken) {
    return gzip(encoder(taken).run());
}

void save(const profile& taken, const std::string& path) {
    const std::string bytes = encode(taken);
    std::FILE* const file = std::fopen(path.c_str(), "wbe");
    const bool written =
        file != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
    int error = written ? 0 : errno;
    if (file != nullptr && std::fclose(file) != 0 && written) error = errno;
    if (error != 0) {
        throw std::system_error(error, std::system_category(), "gort: cannot write " + path);
    }
}

} // namespace gort::pprof
