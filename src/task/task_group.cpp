// Under a limit, a running task holds a slot. A slot that comes free goes to the oldest queued
// task, or else to the oldest waiting submitter. A task is queued only while some slot is taken, so
// the group's count of goroutines covers the queued ones too.
#include <gort/task_group.hpp>

#include "base/caught.hpp"
#include "base/report.hpp"
#include "sched/reference_count.hpp"
#include "sched/spawn.hpp"
#include "sched/wait.hpp"

#include <mutex>
#include <stdexcept>

namespace gort {
namespace detail {
namespace {

/// Whether `failure` says no more than that `shared` is done.
bool is_interruption(const std::exception_ptr& failure, const context& shared) noexcept {
    const std::error_code reason = shared.err();
    if (!reason) return false;
    try {
        std::rethrow_exception(failure);
    } catch (const std::system_error& error) {
        if (error.code() == reason) return true;
    } catch (const std::bad_expected_access<std::error_code>& error) {
        if (error.error() == reason) return true;
    } catch (...) { // NOLINT(bugprone-empty-catch): it may still be the cause
    }
    return failure == shared.cause();
}

} // namespace

struct task_runner {
    enum class admission : std::uint8_t { unlimited, slot, queued, refused };

    static task_record::ref<> share(task_record& record) noexcept {
        record.references_.fetch_add(1, relaxed);
        return task_record::ref<>(&record);
    }

    static void release(task_record& record) noexcept {
        if (drop_last(record.references_)) delete &record;
    }

    static void prepare(task_group& group, task_record& record, const go_options* options,
                        std::source_location site) {
        record.group_ = &group;
        record.counted_by_ = &group.running_;
        record.site_ = site;
        if (options == nullptr) return;
        // Here, since a queued task is started where no one could be told.
        check_stack_size(options->stack_size);
        record.name_ = options->name;
        record.stack_size_ = options->stack_size;
    }

    /// With no record it neither waits nor queues.
    static admission admit(task_group& group, task_record* record) noexcept {
        if (group.limit_.load(relaxed) < 0) return admission::unlimited;
        const bool nested = record != nullptr && counts_caller(&group.running_);
        runtime_call call(record != nullptr ? mobility::may_move : mobility::stays);
        for (;;) {
            std::unique_lock hold(group.lock_);
            const std::ptrdiff_t limit = group.limit_.load(relaxed);
            if (limit < 0) return admission::unlimited;
            if (group.slots_taken_ < limit) {
                ++group.slots_taken_;
                return admission::slot;
            }
            if (record == nullptr) return admission::refused;
            if (nested && limit != 0) {
                enqueue(group, *record);
                return admission::queued;
            }
            waiter waiting(call, wakers::one, goroutine_state::task, record->site_);
            waiting.is_for(&group);
            wait_link link;
            enlist(group.submitters_, link, waiting);
            hold.unlock();
            waiting.wait(call);
            if (waiting.outcome == wait_outcome::done) return admission::slot;
        }
    }

    /// If it throws, the slot has been passed on.
    static void start(task_group& group, task_record::ref<> record, bool has_slot) {
        record->has_slot_ = has_slot;
        if (has_slot) sanitizers::acquire(&group.slots_taken_);
        const go_options options{record->name_, record->stack_size_};
        const std::source_location site = record->site_;
        auto body = [record = std::move(record)] { run(*record); };
        try {
            if (options.name.empty() && options.stack_size == default_stack_size) {
                group.running_.go({std::move(body), site});
            } else {
                group.running_.go(options, {std::move(body), site});
            }
        } catch (...) {
            if (has_slot) pass_slot_on(group);
            throw;
        }
    }

    static void pass_slot_on(task_group& group) noexcept {
        sanitizers::release(&group.slots_taken_);
        task_record* next = nullptr;
        {
            runtime_call call(mobility::stays);
            std::unique_lock hold(group.lock_);
            next = group.oldest_queued_;
            if (next != nullptr) {
                dequeue(group, *next);
            } else if (wait_link* submitter = claim_oldest(group.submitters_)) {
                hold.unlock();
                submitter->owner->wake(call, {wake_reason::finish});
            } else {
                --group.slots_taken_;
            }
        }
        if (next != nullptr) start_queued(*next, true);
    }

    /// A task that is about to wait for a queued one lends it its slot.
    static void lend_slot_to(task_record& record) noexcept {
        if (!counts_caller(record.counted_by_)) return; // otherwise the group there is alive
        {
            const runtime_call call(mobility::stays);
            const std::lock_guard hold(record.group_->lock_);
            if (!record.queued_) return;
            dequeue(*record.group_, record);
        }
        start_queued(record, false);
    }

    static void fail(task_group& group, task_record& record, std::exception_ptr failure) noexcept {
        const bool interrupted = is_interruption(failure, group.scope_);
        record.failure_ = std::move(failure);
        task_record* none = nullptr;
        // Orders nothing: the record is read only after the wait for all tasks.
        auto& first = interrupted ? group.first_interrupted_ : group.first_failed_;
        if (!first.compare_exchange_strong(none, &record, relaxed)) return;
        record.references_.fetch_add(1, relaxed);
        group.scope_.cancel(record.failure_);
    }

    static void report_outcome(task_record& ended) {
        ended.seen_.store(true, relaxed);
        if (ended.threw_) std::rethrow_exception(ended.failure_);
    }

    /// After the wait for all tasks.
    static void throw_first_failure(task_group& group) {
        task_record* first = group.first_failed_.load(relaxed);
        if (first == nullptr && !group.withdrawn_.load(relaxed)) {
            first = group.first_interrupted_.load(relaxed);
        }
        if (first == nullptr) return;
        first->seen_.store(true, relaxed);
        std::rethrow_exception(first->failure_);
    }

    static void complain_if_unseen(const task_record& failed, bool unwinding) {
        if (failed.seen_.load(relaxed)) return;
        try {
            std::rethrow_exception(failed.failure_);
        } catch (...) {
            const caught_exception thrown;
            report("the task started at %s:%u failed, and its group was destroyed with no wait(): "
                   "%s%s%s",
                   failed.site_.file_name(), failed.site_.line(), thrown.type(), thrown.separator(),
                   thrown.message());
        }
        if (!unwinding) fatal("a task's failure was about to be lost");
    }

private:
    static void run(task_record& record) {
        task_group& group = *record.group_;
        std::exception_ptr failure;
        try {
            if (const auto error = record.run(group.scope_)) {
                failure = std::make_exception_ptr(std::system_error(*error));
            }
        } catch (...) {
            failure = std::current_exception();
            record.threw_ = true;
        }
        if (failure) fail(group, record, std::move(failure));
        record.destroy_function();
        if (record.has_slot_) pass_slot_on(group);
        if (record.finished) record.finished.close(record.site_);
    }

    static void start_queued(task_record& record, bool has_slot) noexcept {
        sanitizers::acquire(&record);
        start(*record.group_, task_record::ref<>(&record), has_slot);
    }

    // Under the lock. The queue holds a reference.

    static void enqueue(task_group& group, task_record& record) noexcept {
        sanitizers::release(&record);
        record.references_.fetch_add(1, relaxed);
        record.queued_ = true;
        record.previous_ = std::exchange(group.newest_queued_, &record);
        (record.previous_ != nullptr ? record.previous_->next_ : group.oldest_queued_) = &record;
    }

    static void dequeue(task_group& group, task_record& record) noexcept {
        record.queued_ = false;
        (record.previous_ != nullptr ? record.previous_->next_ : group.oldest_queued_) =
            record.next_;
        (record.next_ != nullptr ? record.next_->previous_ : group.newest_queued_) =
            record.previous_;
    }
};

void task_record::releaser::operator()(task_record* record) const noexcept {
    task_runner::release(*record);
}

void task_record::await(std::source_location site) {
    task_runner::lend_slot_to(*this);
    finished.recv(site);
    task_runner::report_outcome(*this);
}

// The slot is not lent, since the caller might go on while the borrower runs.
std::error_code task_record::await(const context& limit, std::source_location site) {
    if (select_ordered(on_recv(finished, no_handler{}, site), on_done(limit)) != 0)
        return limit.err();
    task_runner::report_outcome(*this);
    return {};
}

} // namespace detail

using namespace detail;

task_group::task_group(const gort::context& parent, site_type site)
    : scope_(with_cancel(parent)), site_(site) {}

task_group::~task_group() {
    cancel();
    running_.wait(site_);
    const task_record::ref<> interrupted(first_interrupted_.load(relaxed));
    if (const task_record::ref<> failed{first_failed_.load(relaxed)}) {
        task_runner::complain_if_unseen(*failed,
                                        std::uncaught_exceptions() > exceptions_in_flight_);
    }
}

void task_group::set_limit(std::ptrdiff_t limit) {
    {
        runtime_call call(mobility::stays);
        std::unique_lock hold(lock_);
        if (slots_taken_ == 0) {
            limit_.store(limit, relaxed);
            wake_list held_back; // by a limit of zero
            held_back.claim_from(submitters_, wait_outcome::retry);
            hold.unlock();
            held_back.wake_all(call, {wake_reason::other});
            return;
        }
    }
    throw std::logic_error("gort: set_limit() while tasks are running under an earlier limit");
}

void task_group::submit(task_record& record, const go_options* options, site_type site) {
    using enum task_runner::admission;
    task_runner::prepare(*this, record, options, site);
    const auto admitted = task_runner::admit(*this, &record);
    if (admitted != queued) task_runner::start(*this, task_runner::share(record), admitted == slot);
}

bool task_group::try_submit(const std::function<task_record::ref<>()>& make, site_type site) {
    using enum task_runner::admission;
    const auto admitted = task_runner::admit(*this, nullptr);
    if (admitted == refused) return false;
    task_record::ref<> record;
    try {
        record = make();
    } catch (...) {
        if (admitted == slot) task_runner::pass_slot_on(*this);
        throw;
    }
    task_runner::prepare(*this, *record, nullptr, site);
    task_runner::start(*this, std::move(record), admitted == slot);
    return true;
}

void task_group::cancel() noexcept {
    if (!scope_.err()) withdrawn_.store(true, relaxed);
    scope_.cancel();
}

void task_group::wait(site_type site) {
    running_.wait(site);
    conclude();
}

result<void> task_group::wait(const gort::context& limit, site_type site) {
    const result<void> joined = running_.wait(limit, site);
    if (joined) conclude();
    return joined;
}

void task_group::abandon(site_type site) {
    const task_record::ref<> body = make_task([] {});
    task_runner::fail(*this, *body, std::current_exception());
    wait(site);
}

void task_group::conclude() {
    cancel();
    task_runner::throw_first_failure(*this);
}

} // namespace gort
