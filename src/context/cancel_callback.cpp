// A callback is a child context with a hook, so that stopping it takes it off its parent's list.
#include <gort/context.hpp>

#include "context/cancellation.hpp"
#include "sched/runtime.hpp"

#include <gort/go.hpp>
#include <gort/wait_group.hpp>

#include <stdexcept>

namespace gort {
namespace detail {
namespace {

const goroutine* this_goroutine() noexcept {
    return runtime_call(mobility::stays).current();
}

class callback_hook final : public cancel_hook {
public:
    callback_hook(std::move_only_function<void()> function, std::source_location site)
        : function_(std::move(function)), site_(site) {}

    /// The scope owns this hook; the cycle lasts until the function has run or been stopped.
    void keep(cancel_scope scope) {
        scope_.emplace(std::move(scope));
        unfinished_.add();
    }

    void cancelled() noexcept override {
        if (decide()) go({[this] { run(); }, site_});
    }

    /// The caller holds a reference.
    bool stop() noexcept {
        if (!decide()) return false;
        finish();
        return true;
    }

    void join(std::source_location site) {
        const goroutine* caller = this_goroutine();
        if (caller == nullptr || runner_ != caller) unfinished_.wait(site);
    }

    static callback_hook& of(const context& registration) noexcept {
        return static_cast<callback_hook&>(*governor_of(registration)->hook());
    }

private:
    // Orders nothing: the winner alone touches the function, and join() follows finish().
    bool decide() noexcept { return !decided_.exchange(true, relaxed); }

    void run() {
        runner_ = this_goroutine();
        function_();
        finish();
    }

    void finish() noexcept {
        function_ = nullptr;
        const std::optional<cancel_scope> last_use = std::exchange(scope_, std::nullopt);
        runner_ = nullptr;
        unfinished_.done();
    }

    std::move_only_function<void()> function_;
    std::source_location site_;
    std::optional<cancel_scope> scope_;
    std::atomic<bool> decided_{false};
    published<const goroutine*> runner_;
    wait_group unfinished_;
};

} // namespace
} // namespace detail

using namespace detail;

cancel_callback::cancel_callback(const context& watched, std::move_only_function<void()> function,
                                 std::source_location site)
    : site_(site) {
    if (!function) throw std::invalid_argument("gort: cancel_callback was given an empty function");
    static_cast<void>(current_scheduler()); // starting it may throw, which cancel() cannot
    auto hook = std::make_unique<callback_hook>(std::move(function), site);
    cancel_scope scope = with_cancel(watched);
    registration_ = scope;
    hook->keep(std::move(scope));
    governor_of(registration_)->install_hook(std::move(hook));
}

cancel_callback::~cancel_callback() {
    if (registration_ != context() && !stop()) callback_hook::of(registration_).join(site_);
}

bool cancel_callback::stop() const noexcept {
    return registration_ != context() && callback_hook::of(registration_).stop();
}

void cancel_callback::detach() noexcept {
    if (registration_ == context()) return;
    if (!governor_of(registration_)->can_inherit_end()) stop(); // it would never run, nor be freed
    registration_ = context();
}

} // namespace gort
