// Starting and stopping, and the writer thread, which runs while anything records.
//
// All work on the recorder is done on that thread: it cannot be suspended, it takes no signal, and
// it needs no lock against itself.
#include <gort/trace.hpp>

#include "base/environment.hpp"
#include "base/immortal.hpp"
#include "base/report.hpp"
#include "base/threads.hpp"
#include "trace/recorder.hpp"
#include "trace/sites.hpp"
#include "trace/streams.hpp"

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <system_error>

namespace gort {
namespace detail::trace {
namespace {

/// What a crash can lose. It does not divide the deadlock check's interval, which needs it asleep.
constexpr nanos drain_interval = 70 * millisecond;
constexpr const char* trace_variable = "GORT_TRACE";

class writer {
public:
    using job = std::function<void(recorder&)>;

    /// Runs `work` on the thread, and passes on what it throws.
    void perform(const job& work) {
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
        const service_thread mark;
        const sanitizers::unchecked_scope unchecked;
        for (bool goes_on = true; goes_on;) {
            chunks.bell.wait_until(real_now() + drain_interval);
            recorder_.drain();
            passes_ = passes_ + 1;
            const job* work = job_.exchange(nullptr, acquire);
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
    std::atomic<const job*> job_{nullptr};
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
    const auto body = [](void* self) -> void* {
        static_cast<writer*>(self)->run();
        return nullptr;
    };
    if (const int error = start_thread(thread_, "gort-tracer", nullptr, body, this); error != 0) {
        throw_no_thread(error);
    }
    has_thread_ = true;
    was_used_ = true;
}

/// Nothing is opened, and so emptied, unless the trace can start.
void start_file(const std::function<destination()>& open) {
    the_writer().perform([&](recorder& own) {
        if (own.has_file()) throw std::logic_error("gort: a trace is being taken already");
        own.start_file(open());
    });
}

trace_totals take_snapshot(const std::function<destination()>& open) {
    constinit static std::mutex sole;
    const std::unique_lock hold(sole, std::try_to_lock);
    if (!hold) {
        throw std::system_error(std::make_error_code(std::errc::device_or_resource_busy),
                                "gort: another snapshot is under way");
    }
    trace_totals totals{};
    the_writer().perform([&](recorder& own) {
        if (!own.has_flight()) throw std::logic_error("gort: the flight recorder has stopped");
        totals = own.snapshot(open());
    });
    return totals;
}

/// A child process inherits the variable, and must not write over its parent's trace.
destination open_for_environment(const std::string& path) {
    try {
        return destination(path);
    } catch (const std::system_error& error) {
        if (error.code() != std::errc::device_or_resource_busy) throw;
    }
    return destination(path + "." + std::to_string(getpid()));
}

// No thread starts yet, so that the program can still fork.
[[gnu::constructor(101)]] void look_at_environment() {
    if (!text_from_environment(trace_variable).empty()) observers::add(observers::tracer_wanted);
}

/// Runs at dlclose, and after the static destructors at exit.
[[gnu::destructor(102)]] void stop_at_exit() {
    if (!the_writer().was_used()) return;
    try {
        the_writer().perform([](recorder& own) {
            if (own.has_flight()) own.stop_flight();
            if (own.has_file()) own.stop_file();
            own.release();
        });
    } catch (const std::exception& error) {
        report("the trace is incomplete: %s", error.what());
    }
}

} // namespace

bool begin_if_wanted() {
    if (observers::has(observers::tracer_wanted)) {
        the_writer().perform([](recorder& own) {
            if (!observers::has(observers::tracer_wanted)) return;
            const std::string path(text_from_environment(trace_variable));
            if (!path.empty() && !own.has_file()) own.start_file(open_for_environment(path));
            observers::remove(observers::tracer_wanted);
        });
    }
    return observers::has(observers::tracer);
}

void flush_before_abort() noexcept {
    if (observers::has(observers::tracer)) the_writer().await_two_passes();
}

} // namespace detail::trace

using detail::trace::destination;
using detail::trace::recorder;

void start_trace(const std::string& path) {
    detail::trace::start_file([&] { return destination(path); });
}

void start_trace(int descriptor) {
    detail::trace::start_file([&] { return destination(descriptor); });
}

trace_totals stop_trace() {
    trace_totals totals{};
    detail::trace::the_writer().perform([&](recorder& own) {
        if (!own.has_file()) throw std::logic_error("gort: no trace is being taken");
        totals = own.stop_file();
    });
    return totals;
}

flight_recorder::flight_recorder(flight_options options) {
    if (options.keep.count() <= 0 || options.max_bytes == 0) {
        throw std::invalid_argument(
            "gort: a flight recorder's keep and max_bytes must be positive");
    }
    detail::trace::the_writer().perform([&](recorder& own) {
        if (own.has_flight()) throw std::logic_error("gort: a flight recorder is running already");
        own.start_flight(options);
    });
}

flight_recorder::~flight_recorder() {
    if (!detail::observers::has(detail::observers::tracer)) return; // after a fork, or at exit
    detail::trace::the_writer().perform([](recorder& own) {
        if (own.has_flight()) own.stop_flight();
    });
}

trace_totals flight_recorder::snapshot(const std::string& path) const {
    return detail::trace::take_snapshot([&] { return destination(path); });
}

trace_totals flight_recorder::snapshot(int descriptor) const {
    return detail::trace::take_snapshot([&] { return destination(descriptor); });
}

} // namespace gort
