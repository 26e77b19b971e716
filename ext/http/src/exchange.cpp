#include "exchange.hpp"

#include "text.hpp"

namespace gort::http {
namespace detail {

void exchange::call(const handler& answer) {
    if (timeout_.length() != never.length()) deadline_ = timeout_.after(clock::now());
    request asked(*this);
    response reply(*this);
    try {
        answer(asked, reply);
    } catch (...) {
        end_context();
        throw;
    }
    end_context();
}

const context& exchange::request_context() {
    if (scope_) return *scope_;
    const context& alive = stream.raw().alive();
    const bool endless = deadline_ == clock::time_point::max();
    const cancel_scope& made =
        scope_.emplace(endless ? with_cancel(alive) : with_deadline(alive, deadline_));
    stream.raw().watch(made);
    return made;
}

void exchange::resume_watching() {
    if (scope_) stream.raw().watch(*scope_);
}

void exchange::end_context() noexcept {
    stream.raw().stop_watching();
    scope_.reset();
}

namespace {

std::string_view as_text(net::const_buffer bytes) noexcept {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The watching goes on after a failure too, which a handler may catch.
template <class Read>
auto read_and_resume(exchange& state, Read read) {
    try {
        const auto outcome = read();
        state.resume_watching();
        return outcome;
    } catch (const error&) {
        state.resume_watching();
        throw;
    }
}

} // namespace
} // namespace detail

error::error(int status, const std::string& message)
    : std::runtime_error(message), status_(status) {
    if (status < 400 || status > 599) {
        throw std::invalid_argument("gort: an error's status must be from 400 to 599, not " +
                                    std::to_string(status));
    }
}

std::string_view request::method() const noexcept {
    return state_->reader.head().method;
}

std::string_view request::target() const noexcept {
    return state_->reader.head().target;
}

std::string_view request::path() const noexcept {
    return state_->reader.head().parts.path;
}

std::string_view request::host() const noexcept {
    return state_->reader.head().host;
}

std::string_view request::param(std::string_view name) const {
    const auto& [names, values] = state_->parameters;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i] == name) return values[i];
    }
    throw std::invalid_argument("gort: the route has no parameter {" + std::string(name) + '}');
}

std::optional<std::string> request::query(std::string_view name) const {
    for (std::string_view rest = state_->reader.head().parts.query; !rest.empty();) {
        const auto [key, value] = detail::take_parameter(rest);
        if (detail::decode_parameter(key) == name) return detail::decode_parameter(value);
    }
    return std::nullopt;
}

std::vector<std::pair<std::string, std::string>> request::queries() const {
    std::vector<std::pair<std::string, std::string>> all;
    for (std::string_view rest = state_->reader.head().parts.query; !rest.empty();) {
        const auto [key, value] = detail::take_parameter(rest);
        if (key.empty() && value.empty()) continue;
        all.emplace_back(detail::decode_parameter(key), detail::decode_parameter(value));
    }
    return all;
}

std::optional<std::string_view> request::header(std::string_view name) const noexcept {
    for (const field& each : headers()) {
        if (detail::same_in_any_case(each.name, name)) return each.value;
    }
    return std::nullopt;
}

std::span<const field> request::headers() const noexcept {
    return state_->reader.fields();
}

std::optional<std::uint64_t> request::content_length() const noexcept {
    return state_->reader.head().length;
}

std::string_view request::body() {
    return detail::read_and_resume(*state_, [&] { return state_->reader.whole_body(); });
}

std::size_t request::read(net::mutable_buffer into) {
    return detail::read_and_resume(*state_, [&] { return state_->reader.read_body(into); });
}

void request::set_max_body_size(std::uint64_t bytes) noexcept {
    state_->reader.set_body_limit(bytes);
}

const context& request::context() const {
    return state_->request_context();
}

net::address request::remote_address() const noexcept {
    return state_->stream.raw().client().remote_address();
}

bool request::is_tls() const noexcept {
    return state_->stream.is_tls();
}

response& response::set_status(int status) {
    state_->writer.set_status(status);
    return *this;
}

response& response::set_header(std::string_view name, std::string_view value) {
    state_->writer.put_header(name, value, true);
    return *this;
}

response& response::add_header(std::string_view name, std::string_view value) {
    state_->writer.put_header(name, value, false);
    return *this;
}

int response::status() const noexcept {
    return state_->writer.status();
}

bool response::send(net::const_buffer body) {
    return state_->writer.finish(detail::as_text(body)).has_value();
}

result<void> response::write(net::const_buffer bytes) {
    return state_->writer.write(detail::as_text(bytes));
}

result<void> response::flush() {
    return state_->writer.flush();
}

} // namespace gort::http
