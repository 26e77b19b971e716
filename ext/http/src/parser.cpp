#include "parser.hpp"

#include "text.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/version.hpp>

namespace gort::http::detail {

namespace beast = boost::beast;

namespace {

constexpr std::size_t most_fields = 256;

} // namespace

class parser::engine final : public beast::http::basic_parser<true> {
public:
    explicit engine(parser& owner) : owner_(owner) {
        header_limit(UINT32_MAX);
        body_limit(boost::none);
    }

    /// False if Beast wants more than `text`.
    bool feed(std::string_view text) {
        beast::error_code problem;
        used_ = put(boost::asio::const_buffer(text.data(), text.size()), problem);
        if (!problem) return used_ == text.size();
        if (problem == beast::http::error::need_more) return false;
        throw error(400, "the request is malformed: " + problem.message());
    }

    /// The same after a false, for the same text with more behind it. Some versions of Beast have
    /// taken the last chunk's header by then, and others wait for the trailers.
    bool feed_again(std::string_view longer) { return feed(longer.substr(used_)); }

    [[nodiscard]] std::uint64_t chunk_size() const noexcept { return chunk_size_; }

private:
    using text_view = beast::string_view;
    using code = beast::error_code;

    void on_request_impl(beast::http::verb /*known*/, text_view method, text_view target,
                         int version, code& /*problem*/) override {
        owner_.head_.method = method;
        owner_.head_.target = target;
        owner_.head_.is_http_1_0 = version == 10;
    }

    void on_field_impl(beast::http::field /*known*/, text_view name, text_view value,
                       code& /*problem*/) override {
        if (is_header_done()) return; // a trailer
        if (owner_.fields_.size() == most_fields) {
            throw error(431,
                        "the request has more than " + std::to_string(most_fields) + " headers");
        }
        owner_.fields_.push_back({name, value});
    }

#if BOOST_VERSION >= 109000
    void on_trailer_field_impl(beast::http::field /*known*/, text_view /*name*/,
                               text_view /*value*/, code& /*problem*/) override {}
#endif

    void on_chunk_header_impl(std::uint64_t size, text_view /*extensions*/,
                              code& /*problem*/) override {
        chunk_size_ = size;
    }

    std::size_t on_chunk_body_impl(std::uint64_t /*left*/, text_view data,
                                   code& /*problem*/) override {
        return data.size();
    }

    // A body of known length does not pass through the parser.
    std::size_t on_body_impl(text_view /*data*/, code& /*problem*/) override { return 0; }
    void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/,
                           code& /*problem*/) override {}
    void on_response_impl(int /*status*/, text_view /*reason*/, int /*version*/,
                          code& /*problem*/) override {}
    void on_header_impl(code& /*problem*/) override {}
    void on_finish_impl(code& /*problem*/) override {}

    parser& owner_;
    std::size_t used_ = 0; // of the text that was last fed
    std::uint64_t chunk_size_ = 0;
};

parser::parser() : engine_(std::make_unique<std::optional<engine>>()) {}

parser::~parser() = default;

void parser::reset() noexcept {
    head_ = {};
    recycle(fields_);
    recycle(decoded_path_);
}

void parser::parse_head(std::string_view text) {
    engine& beast_parser = engine_->emplace(*this);
    if (!beast_parser.feed(text)) throw error(400, "the request line is malformed");
    head_.keep_alive = beast_parser.keep_alive();
    head_.parts = parse_target(head_.target, decoded_path_);
    if (head_.target == "*" && head_.method != "OPTIONS") {
        throw error(400, "only OPTIONS may have the target *");
    }
    check_fields();
    if (!head_.parts.host.empty()) head_.host = head_.parts.host;
}

// Whatever a proxy in front of us might frame differently is refused.
void parser::check_fields() {
    int hosts = 0;
    int framings = 0;
    for (const auto& [name, value] : fields_) {
        if (same_in_any_case(name, "Host")) {
            ++hosts;
            head_.host = value;
            if (!is_host(value)) throw error(400, "the Host header is malformed");
        } else if (same_in_any_case(name, "Content-Length")) {
            ++framings;
            head_.length = to_number(value);
            if (!head_.length) throw error(400, "Content-Length is not one number");
        } else if (same_in_any_case(name, "Transfer-Encoding")) {
            ++framings;
            head_.length.reset();
            if (head_.is_http_1_0) throw error(400, "HTTP/1.0 has no Transfer-Encoding");
            if (!same_in_any_case(value, "chunked")) {
                throw error(400, "the only Transfer-Encoding allowed is chunked");
            }
        } else if (same_in_any_case(name, "Expect") && !head_.is_http_1_0) {
            head_.expects_continue = same_in_any_case(value, "100-continue");
            if (!head_.expects_continue)
                throw error(417, "the only Expect allowed is 100-continue");
        }
    }
    if (framings > 1) throw error(400, "the body's length is given more than once");
    if (hosts > 1 || (hosts == 0 && !head_.is_http_1_0)) {
        throw error(400, "the request needs exactly one Host header");
    }
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): a head comes first
std::uint64_t parser::parse_chunk_header(std::string_view text) {
    return (*engine_)->feed(text) ? (*engine_)->chunk_size() : 0;
}

void parser::parse_last_chunk(std::string_view text) {
    if (!(*engine_)->feed_again(text) || !(*engine_)->is_done())
        throw error(400, "a chunk is malformed");
}

void parser::pass_chunk_data(std::string_view data) {
    (*engine_)->feed(data);
}
// NOLINTEND(bugprone-unchecked-optional-access)

std::string_view reason_phrase(int status) {
    const beast::http::status known = beast::http::int_to_status(static_cast<unsigned>(status));
    if (known == beast::http::status::unknown) return {};
    return beast::http::obsolete_reason(known);
}

} // namespace gort::http::detail
