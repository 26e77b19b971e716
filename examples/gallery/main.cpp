// `gallery SCENE [FILE]` plays a scene, and traces it to the file. `gallery --list` prints each
// scene's name, title and caption, with tabs between.
#include "gallery.hpp"

#include <array>
#include <iostream>

namespace gallery {
namespace {

constexpr std::array scenes{&spawn,         &stealing,   &rendezvous, &full_buffer,
                            &closing,       &selecting,  &timeout,    &poller,
                            &blocking_call, &preemption, &contention, &cancellation};

// GORT_TRACE works too, but would also show the runtime starting, with its usual processors.
void perform(const scene& chosen, const char* trace_file) {
    gort::set_procs(chosen.processors);
    if (trace_file != nullptr) gort::start_trace(trace_file);
    gort::run({.name = "main"}, chosen.play);
    gort::shutdown(); // waits for the very end of "main"
    if (trace_file != nullptr) gort::stop_trace();
}

} // namespace
} // namespace gallery

int main(int argc, char** argv) try {
    const std::string_view wanted = argc == 2 || argc == 3 ? argv[1] : "";
    for (const gallery::scene* next : gallery::scenes) {
        if (wanted == "--list") {
            std::cout << next->name << '\t' << next->title << '\t' << next->caption << '\n';
        } else if (wanted == next->name) {
            gallery::perform(*next, argv[2]);
            return 0;
        }
    }
    if (wanted == "--list") return 0;
    std::cerr << "usage: gallery --list | SCENE [TRACE_FILE]\nscenes:";
    for (const gallery::scene* next : gallery::scenes) std::cerr << ' ' << next->name;
    std::cerr << '\n';
    return 2;
} catch (const std::exception& error) {
    std::cerr << "gallery: " << error.what() << '\n';
    return 1;
}
