// Programs for the browser tests to trace, beside the gallery's.
#include <gort/gort.hpp>
#include <gort/trace.hpp>

#include <iostream>
#include <string>

namespace {

void use_awkward_texts() {
    gort::wait_group all;
    for (const char* text : {"<img src=x onerror=alert(1)>", "</script><!--", "工人 🦫", "عامل"}) {
        all.go({.name = text}, [text] {
            const gort::trace_region outer(text);
            gort::yield();
            const gort::trace_region inner("inner");
            gort::trace_mark(text);
        });
    }
    all.wait();
}

void drain_after_a_timer() {
    const gort::chan<int> values(2);
    values.send(1);
    values.close();
    const gort::chan<gort::unit> drained;
    gort::after_func(std::chrono::milliseconds(1), [=] {
        values.recv();
        drained.close();
    });
    drained.recv();
}

/// 3,000 workers wait for requests, of which each makes about ten events.
void serve(int requests) {
    constexpr int worker_count = 3000;
    const gort::chan<int> work(64);
    const gort::chan<int> results(8);
    gort::mutex ledger;
    gort::wait_group ready;
    gort::wait_group all;
    ready.add(worker_count);
    for (int i = 0; i < worker_count; ++i) {
        all.go({.name = "worker"}, [&] {
            ready.done();
            for (const int request : work) {
                const gort::trace_region handling("request");
                if (request % 50 == 0) gort::sleep_for(std::chrono::microseconds(200));
                if (request % 20 == 0) {
                    const gort::lock_guard hold(ledger);
                    gort::yield();
                }
                results.send(request);
            }
        });
    }
    ready.wait();
    gort::trace_mark("all are ready");
    all.go({.name = "listener"}, [&] {
        for (int request = 0; request < requests; ++request) work.send(request);
        work.close();
    });
    for (int i = 0; i < requests; ++i) results.recv();
    gort::trace_mark("all are served");
    all.wait();
}

} // namespace

int main(int argc, char** argv) try {
    const std::string wanted = argc > 1 ? argv[1] : "";
    if (wanted == "texts") {
        gort::run({.name = "main"}, use_awkward_texts);
    } else if (wanted == "timer") {
        gort::run({.name = "main"}, drain_after_a_timer);
    } else if (wanted == "server" && argc == 3) {
        gort::run({.name = "main"}, [&] { serve(std::stoi(argv[2])); });
    } else {
        std::cerr << "usage: gort-viewer-subject texts | timer | server REQUESTS\n";
        return 2;
    }
    gort::shutdown();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
