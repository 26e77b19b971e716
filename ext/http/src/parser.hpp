// Beast's parser, kept to one file, and the rules of framing that it leaves out.
//
// It is given only whole units: a head, a chunk's header, the trailers. So the caller sets every
// limit, and nothing depends on how the bytes were split on their way.
#pragma once

#include "target.hpp"

#include <gort/http/request.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gort::http::detail {

/// Views of the text that was parsed.
struct request_head {
    std::string_view method;
    std::string_view target;
    std::string_view host;
    target_parts parts;
    std::optional<std::uint64_t> length = 0; // empty if it is chunked
    bool is_http_1_0 = false;
    bool keep_alive = false;
    bool expects_continue = false;
};

/// Malformed input throws an http::error.
class parser {
public:
    parser();
    parser(const parser&) = delete;
    parser& operator=(const parser&) = delete;
    ~parser();

    /// Forgets the request.
    void reset() noexcept;

    /// `text` ends with its first empty line, and has no folded one.
    void parse_head(std::string_view text);
    [[nodiscard]] const request_head& head() const noexcept { return head_; }
    [[nodiscard]] const std::vector<field>& fields() const noexcept { return fields_; }

    /// `text` runs from the end of the previous chunk's data to the end of a line. Returns the
    /// size. If that is zero, call parse_last_chunk() with the same text and the trailers after it.
    std::uint64_t parse_chunk_header(std::string_view text);
    void parse_last_chunk(std::string_view text);
    void pass_chunk_data(std::string_view data);

private:
    class engine;

    void check_fields();

    std::unique_ptr<std::optional<engine>> engine_;
    request_head head_;
    std::vector<field> fields_;
    std::string decoded_path_;
};

/// Such as "Not Found". Empty for a status that has no name.
std::string_view reason_phrase(int status);

} // namespace gort::http::detail
