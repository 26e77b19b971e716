// What Clang's -Wthread-safety makes of the locks. It must say each text that follows "error:" in a
// comment here, and without MISUSE nothing.
#include <gort/condition_variable.hpp>
#include <gort/lock_guard.hpp>
#include <gort/mutex.hpp>
#include <gort/shared_mutex.hpp>
#include <gort/singleflight.hpp>

using namespace std::chrono_literals;

struct account {
    gort::mutex lock;
    gort::condition_variable changed;
    int balance GORT_GUARDED_BY(lock) = 0;
    gort::shared_mutex table_lock;
    int rate GORT_GUARDED_BY(table_lock) = 0;

    void deposit() GORT_REQUIRES(lock) { ++balance; }
    [[nodiscard]] int current_rate() const GORT_REQUIRES_SHARED(table_lock) { return rate; }

    void guarded() GORT_EXCLUDES(lock) {
        const gort::lock_guard hold(lock);
        const gort::shared_lock_guard reading(table_lock);
        while (balance < current_rate()) changed.wait(lock);
        deposit();
    }

    void attempted() {
        if (lock.try_lock_for(1s)) {
            deposit();
            lock.unlock();
        }
        if (!table_lock.try_lock_until(gort::clock::now())) return;
        const gort::lock_guard writing(table_lock, std::adopt_lock);
        ++rate;
    }

    int with_context(const gort::context& scope) {
        if (!table_lock.lock_shared(scope)) return 0;
        table_lock.assert_held_shared();
        const gort::shared_lock_guard reading(table_lock, std::adopt_lock);
        return rate;
    }

    void with_standard_wrapper() {
        const std::unique_lock hold(lock);
        lock.assert_held();
        deposit();
    }

#ifdef MISUSE
    // error: writing variable 'balance' requires holding mutex 'lock' exclusively
    void unguarded() { balance = 1; }
    // error: calling function 'deposit' requires holding mutex 'lock'
    void unchecked_attempt() {
        if (!lock.try_lock()) deposit();
    }
    // error: writing variable 'rate' requires holding shared_mutex 'table_lock' exclusively
    void writing_as_reader() {
        const gort::shared_lock_guard reading(table_lock);
        rate = 1;
    }
    // error: mutex 'lock' is still held at the end of function
    void leaking() { lock.lock(); }
    // error: releasing shared_mutex 'table_lock' using exclusive access, expected shared access
    void mismatched() {
        table_lock.lock_shared();
        table_lock.unlock();
    }
    // error: cannot call function 'guarded' while mutex 'lock' is held
    void deadlocking() {
        const gort::lock_guard hold(lock);
        guarded();
    }
#endif
};

// The templates in gort's own headers pass too.
template class gort::singleflight<int, int>;
