#include "trace/writer.hpp"

#include "base/threads.hpp"
#include "trace/sites.hpp"
#include "trace/streams.hpp"

#include <exception>
#include <memory>
#include <mutex>

namespace gort::detail::trace {
namespace {

/// What a crash can lose.
constexpr nanos drain_interval = 70 * millisecond;

class writer {
public:
    void perform(const writer_job& work) {
        const sanitizers::unchecked_scope unchecked;
        const std::lock_guard hold(control_);
        if (!has_thread_) start();
        job_.store(&work, release_order); // pairs with the acquire in run()
        chunks.bell.signal();
        done_.wait();
        if (!has_thread_) pthread_join(thread_, nullptr);
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

    void await_two_passes() const noexcept {
        const std::uint64_t before = passes_;
        for (int naps = 0; naps < 1000 && passes_ - before < 2; ++naps) {
            chunks.bell.signal();
            nap(millisecond);
        }
    }

    [[nodiscard]] bool was_used() const noexcept { return was_used_; }

private:
    void start();

    void run() noexcept {
        const bystander_thread mark;
        const sanitizers::unchecked_scope unchecked;
        for (bool goes_on = true; goes_on;) {
            chunks.bell.wait_until(real_now() + drain_interval);
            recorder_.drain();
            passes_ = passes_ + 1;
            const writer_job* work = job_.exchange(nullptr, acquire);
            if (work == nullptr) continue;
            try {
                (*work)(recorder_);
            } catch (...) {
                failure_ = std::current_exception();
            }
            has_thread_ = goes_on = recorder_.is_recording();
            done_.signal();
        }
    }

    std::mutex control_;
    pthread_t thread_{};
    bool has_thread_ = false;
    published<bool> was_used_;
    std::atomic<const writer_job*> job_{nullptr};
    std::exception_ptr failure_ = nullptr;
    detail::event done_;
    published<std::uint64_t> passes_;
    recorder recorder_;
};

writer& the_writer() noexcept {
    alignas(writer) constinit static std::array<std::byte, sizeof(writer)> storage{};
    static auto* const made = new (storage.data()) writer; // never destroyed
    return *made;
}

/// The parent goes on with its trace. What the child inherited of it stays where it is.
void forget_in_child() {
    observers::remove(observers::tracer);
    std::construct_at(&the_writer());
    std::construct_at(&chunks);
    shared_access::forget();
    sites::forget_lock();
}

void writer::start() {
    constinit static bool prepared = false;
    if (!std::exchange(prepared, true)) {
        ticks::choose_source();
        pthread_atfork(nullptr, nullptr, &forget_in_child);
    }
    if (const int error = start_thread<&writer::run>(thread_, "gort-tracer", *this); error != 0) {
        throw_no_thread(error);
    }
    has_thread_ = true;
    was_used_ = true;
}

} // namespace

void on_writer_thread(const writer_job& work) {
    the_writer().perform(work);
}

bool writer_was_used() noexcept {
    return the_writer().was_used();
}

void flush_before_abort() noexcept {
    if (observers::has(observers::tracer)) the_writer().await_two_passes();
}

} // namespace gort::detail::trace
