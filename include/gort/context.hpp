// Contexts: cancellation, deadlines and values that follow a piece of work down a call tree.
//
//     gort::result<reply> ask(const gort::context& parent) {
//         const gort::cancel_scope limited = gort::with_timeout(parent, 2s);
//         gort::go(fetch, gort::context(limited), replies);
//         return replies.recv(limited);
//     } // cancels `limited`, so fetch() ends too
//
// A context is a cheap shared handle. Every wait has a form that takes one and fails with its
// err(); a wait that fails has had no effect. What happened before a cancellation is visible to
// whoever sees it.
#pragma once

#include <gort/chan.hpp>
#include <gort/clock.hpp>
#include <gort/detail/context.hpp>
#include <gort/error.hpp>

#include <cstddef>
#include <exception>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <source_location>
#include <stop_token>
#include <system_error>
#include <type_traits>
#include <utility>

namespace gort {

class context {
public:
    /// The background: never done, with no deadline and no values. So is a moved-from context.
    constexpr context() noexcept = default;

    context(const context& other) noexcept : node_(other.node_) { detail::retain(node_); }
    context(context&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
    context& operator=(const context& other) noexcept { // NOLINT(*-unhandled-self-assignment)
        return *this = context(other);
    }
    context& operator=(context&& other) noexcept {
        const context earlier(std::exchange(node_, std::exchange(other.node_, nullptr)));
        return *this;
    }
    ~context() {
        if (node_ != nullptr) detail::release(node_);
    }

    /// Shares the scope's context, without the duty to cancel it.
    context(const cancel_scope& scope) noexcept;
    context& operator=(const cancel_scope& scope) noexcept { return *this = context(scope); }

    /// A temporary scope cancels at the end of the statement. Give it a name, and copy from that.
    context(const cancel_scope&& temporary) = delete;
    context& operator=(const cancel_scope&& temporary) = delete;

    /// Empty until the context is done; then errc::cancelled or errc::deadline_exceeded, for good.
    [[nodiscard]] std::error_code err() const noexcept;

    /// Null until the context is done; then the cause that the first cancellation gave, or else a
    /// std::system_error that holds err().
    [[nodiscard]] std::exception_ptr cause() const;

    /// Throws cause(), if there is one.
    void throw_if_done() const {
        if (err()) std::rethrow_exception(cause());
    }

    /// Closed when the context is done. Nil if it never can be.
    [[nodiscard]] recv_chan<unit> done() const;

    /// The earliest deadline of this context and its ancestors.
    [[nodiscard]] std::optional<clock::time_point> deadline() const noexcept;

    /// The nearest value of type T that with_value() gave, or null. It lives as long as the
    /// context.
    template <class T>
    [[nodiscard]] const T* value() const noexcept {
        using held = detail::attached_value<std::remove_cv_t<T>>;
        const detail::attachment* found = find(&detail::key_of<std::remove_cv_t<T>>);
        return found != nullptr ? std::addressof(static_cast<const held*>(found)->value) : nullptr;
    }

    /// A token that is stopped when the context is done. Its std::stop_callbacks run inside
    /// cancel(), and so must not wait.
    template <class Source = std::stop_source>
    [[nodiscard]] std::stop_token stop_token() const {
        using requester = detail::stop_requester<Source>;
        detail::cancel_hook* hook = hook_or(
            []() -> std::unique_ptr<detail::cancel_hook> { return std::make_unique<requester>(); });
        if (hook == nullptr) return {};
        return static_cast<requester*>(hook)->source.get_token();
    }

    bool operator==(const context& other) const noexcept = default;

private:
    friend cancel_scope;
    friend detail::context_access;

    explicit context(detail::context_node* adopted) noexcept : node_(adopted) {}

    [[nodiscard]] const detail::attachment* find(const void* key) const noexcept;
    detail::cancel_hook* hook_or(std::unique_ptr<detail::cancel_hook> (*make)()) const;

    detail::context_node* node_ = nullptr;
};

/// A context that can be cancelled, and that cancels when it is destroyed or assigned to. It cannot
/// be copied; to pass it on, copy it into a plain context.
class [[nodiscard]] cancel_scope : public context {
public:
    cancel_scope(cancel_scope&& other) noexcept
        : context(std::exchange(other.node_, nullptr)), own_(std::exchange(other.own_, nullptr)) {}
    cancel_scope& operator=(cancel_scope&& other) noexcept {
        cancel_scope earlier(std::move(other));
        std::swap(node_, earlier.node_);
        std::swap(own_, earlier.own_);
        return *this;
    }
    ~cancel_scope();

    /// When this returns, the context and all that derive from it are done. Only the first
    /// cancellation counts. A waiter that it releases may destroy the scope at once.
    void cancel() const noexcept {
        if (own_ != nullptr) detail::cancel(*own_);
    }
    /// `cause` becomes cause(); err() is errc::cancelled all the same.
    void cancel(std::exception_ptr cause) const noexcept;

    // Those of a temporary would be done at the end of the statement.
    [[nodiscard]] recv_chan<unit> done() const& { return context::done(); }
    void done() const&& = delete;
    template <class Source = std::stop_source>
    [[nodiscard]] std::stop_token stop_token() const& {
        return context::stop_token<Source>();
    }
    template <class Source = std::stop_source>
    void stop_token() const&& = delete;

private:
    friend detail::context_access;

    cancel_scope(detail::context_node* adopted, detail::cancellation* own) noexcept
        : context(adopted), own_(own) {}

    detail::cancellation* own_; // counted apart from the base, which can be assigned to
};

inline context::context(const cancel_scope& scope) noexcept : node_(scope.node_) {
    detail::retain(node_);
}

namespace detail {

struct context_access {
    static context_node* of(const context& handle) noexcept { return handle.node_; }
    static cancellation* own(const cancel_scope& scope) noexcept { return scope.own_; }
    static context adopt(context_node* node) noexcept { return context(node); }
    static cancel_scope adopt(context_node* node, cancellation* own) noexcept {
        return {node, own};
    }
};

context with_attachment(const context& parent, const void* key, std::unique_ptr<attachment> value);
context with_stop_callback(const context& parent, std::unique_ptr<attachment> callback);

} // namespace detail

/// Done when it is cancelled or `parent` is done.
cancel_scope with_cancel(const context& parent);

/// Also done, with errc::deadline_exceeded and `cause`, at `deadline`. It cannot outlast `parent`.
cancel_scope with_deadline(const context& parent, clock::time_point deadline,
                           std::exception_ptr cause = nullptr,
                           std::source_location site = std::source_location::current());

cancel_scope with_timeout(const context& parent, interval length,
                          std::exception_ptr cause = nullptr,
                          std::source_location site = std::source_location::current());

/// Has the values of `parent`, but is never done and has no deadline.
[[nodiscard]] context without_cancel(const context& parent);

/// Like `parent`, and holds `value`. The type is the key, so give each purpose a type of its own.
template <class T>
[[nodiscard]] context with_value(const context& parent, T value) {
    return detail::with_attachment(
        parent, &detail::key_of<T>,
        std::make_unique<detail::attached_value<T>>(std::in_place, std::move(value)));
}

/// Like with_cancel, and also cancelled by a stop request on `token`.
template <class Action = detail::cancel_on_stop>
cancel_scope with_stop_token(const context& parent, std::stop_token token) {
    using listener = detail::attached_value<std::stop_callback<Action>>;
    cancel_scope scope = with_cancel(parent);
    const Action action{detail::context_access::own(scope)};
    static_cast<context&>(scope) = detail::with_stop_callback(
        scope, std::make_unique<listener>(std::in_place, std::move(token), action));
    return scope;
}

// The child of a temporary scope would be cancelled with it, at the end of the statement.
void with_cancel(const cancel_scope&& temporary) = delete;
void with_deadline(const cancel_scope&& temporary, clock::time_point,
                   std::exception_ptr = nullptr) = delete;
void with_timeout(const cancel_scope&& temporary, interval, std::exception_ptr = nullptr) = delete;
void with_stop_token(const cancel_scope&& temporary, std::stop_token) = delete;
template <class T>
void with_value(const cancel_scope&& temporary, T) = delete;

/// Runs a function as a new goroutine when a context is done, or at once if it is already.
class [[nodiscard]] cancel_callback {
public:
    cancel_callback(const context& watched, std::move_only_function<void()> function,
                    std::source_location site = std::source_location::current());
    cancel_callback(const cancel_scope&& temporary, std::move_only_function<void()>) = delete;
    cancel_callback(cancel_callback&&) noexcept = default;
    cancel_callback& operator=(cancel_callback&&) = delete;

    /// Stops the callback, or waits for it if it has been started (unless it is the caller).
    ~cancel_callback();

    /// True if this call kept the function from running. Does not wait for it.
    bool stop() const noexcept; // NOLINT(modernize-use-nodiscard): the answer is seldom needed

    /// Lets go of the callback, which still runs when the context is done.
    void detach() noexcept;

private:
    context registration_;
    std::source_location site_;
};

/// What range() of a channel returns.
template <class T>
class chan_range {
public:
    class iterator {
    public:
        using value_type = T;
        using difference_type = std::ptrdiff_t;

        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): not the end, as for any iterator
        T&& operator*() const noexcept { return std::move(*range_->value_); }
        iterator& operator++() {
            range_->value_.reset();
            detail::receive<T>(range_->source_.get(), range_->value_, range_->limit_,
                               range_->site_);
            return *this;
        }
        void operator++(int) { ++*this; }
        bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !range_->value_; }

    private:
        friend chan_range;
        explicit iterator(chan_range& range) : range_(&range) { ++*this; }

        chan_range* range_;
    };

    [[nodiscard]] iterator begin() { return iterator(*this); }
    [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

private:
    template <class, direction>
    friend class basic_chan;
    chan_range(detail::channel_ref source, context limit, std::source_location site) noexcept
        : source_(std::move(source)), limit_(std::move(limit)), site_(site) {}

    detail::channel_ref source_;
    context limit_;
    std::source_location site_;
    std::optional<T> value_;
};

} // namespace gort
