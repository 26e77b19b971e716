// Making, sharing and reading contexts.
#include <gort/context.hpp>

#include "context/cancellation.hpp"
#include "sched/reference_count.hpp"
#include "sched/runtime.hpp"

namespace gort {
namespace detail {
namespace {

class value_node final : public context_node {
public:
    value_node(const context& base, const void* key, std::unique_ptr<attachment> value) noexcept
        : context_node(context_access::of(base), governor_of(base)), key_(key),
          value_(std::move(value)) {}

    [[nodiscard]] const attachment* value_for(const void* key) const noexcept override {
        return key == key_ ? value_.get() : nullptr;
    }

private:
    const void* key_;
    std::unique_ptr<attachment> value_;
};

/// A std::stop_callback takes a request made on its own thread to have come before its destructor.
/// That is true, but between goroutines the race detector sees no edge for it.
class stop_callback_node final : public context_node {
public:
    stop_callback_node(const context& base, std::unique_ptr<attachment> callback) noexcept
        : context_node(context_access::of(base), governor_of(base)),
          callback_(std::move(callback)) {}
    ~stop_callback_node() override {
        sanitizers::begin_unchecked();
        callback_.reset();
        sanitizers::end_unchecked();
    }

private:
    std::unique_ptr<attachment> callback_;
};

cancel_scope with_timer(const context& parent, nanos now, nanos due, std::exception_ptr& cause,
                        std::source_location site) {
    scheduler& owner = current_scheduler();
    auto* made = cancellation::make(parent);
    {
        runtime_call call(mobility::stays);
        made->start(call, owner, now, due, cause, site);
    }
    if (due <= now) made->cancel(errc::deadline_exceeded);
    return context_access::adopt(made, made);
}

} // namespace

void context_node::drop_references(std::size_t count) noexcept {
    // A branch can gain a reference while it has none, so its count must really fall.
    if (!(is_branch ? drop_last_of_many(references_, count) : drop_last(references_, count)))
        return;
    context_node* node = this;
    do {
        context_node* unheld = std::exchange(node, node->parent);
        if (!unheld->is_branch) delete unheld;
    } while (node != nullptr && drop_last_of_many(node->references_));
}

void retain(context_node* node) noexcept {
    if (node != nullptr) node->add_reference();
}

void release(context_node* node) noexcept {
    node->drop_references(1);
}

void cancel(cancellation& target) noexcept {
    target.cancel_unheld(nullptr);
}

context with_attachment(const context& parent, const void* key, std::unique_ptr<attachment> value) {
    return context_access::adopt(new value_node(parent, key, std::move(value)));
}

context with_stop_callback(const context& parent, std::unique_ptr<attachment> callback) {
    return context_access::adopt(new stop_callback_node(parent, std::move(callback)));
}

} // namespace detail

using namespace detail;

std::error_code context::err() const noexcept {
    const cancellation* governor = governor_of(*this);
    return governor != nullptr ? governor->err() : std::error_code();
}

std::exception_ptr context::cause() const {
    const cancellation* governor = governor_of(*this);
    return governor != nullptr ? governor->cause() : nullptr;
}

recv_chan<unit> context::done() const {
    cancellation* governor = governor_of(*this);
    if (governor == nullptr) return nullptr;
    return channel_access::wrap<recv_chan<unit>>(governor->done_channel());
}

std::optional<clock::time_point> context::deadline() const noexcept {
    const cancellation* governor = governor_of(*this);
    if (governor == nullptr || governor->deadline() == never) return std::nullopt;
    return clock::time_point(clock::duration(governor->deadline()));
}

const attachment* context::find(const void* key) const noexcept {
    for (const context_node* node = node_; node != nullptr; node = node->parent) {
        if (const attachment* found = node->value_for(key)) return found;
    }
    return nullptr;
}

cancel_hook* context::hook_or(std::unique_ptr<cancel_hook> (*make)()) const {
    cancellation* governor = governor_of(*this);
    if (governor == nullptr) return nullptr;
    if (governor->hook() == nullptr) governor->install_hook(make());
    if (governor->err()) governor->hook()->cancelled(); // the walk may not have come to it yet
    return governor->hook();
}

cancel_scope::~cancel_scope() {
    if (own_ == nullptr) return;
    own_->cancel(errc::cancelled);
    const bool holds_both = node_ == own_;
    if (holds_both) node_ = nullptr;
    own_->drop_references(holds_both ? 2 : 1);
}

void cancel_scope::cancel(std::exception_ptr cause) const noexcept {
    if (own_ != nullptr) own_->cancel_unheld(std::move(cause));
}

cancel_scope with_cancel(const context& parent) {
    auto* made = cancellation::make(parent);
    runtime_call call(mobility::stays);
    made->start(call);
    return context_access::adopt(made, made);
}

cancel_scope with_deadline(const context& parent, clock::time_point deadline,
                           std::exception_ptr cause, std::source_location site) {
    const nanos now = runtime_call::now_on(this_worker());
    return with_timer(parent, now, deadline.time_since_epoch().count(), cause, site);
}

cancel_scope with_timeout(const context& parent, interval length, std::exception_ptr cause,
                          std::source_location site) {
    const nanos now = runtime_call::now_on(this_worker());
    return with_timer(parent, now, saturating_add(now, length.length().count()), cause, site);
}

context without_cancel(const context& parent) {
    context_node* node = context_access::of(parent);
    return context_access::adopt(node != nullptr ? new context_node(node, nullptr) : nullptr);
}

} // namespace gort
