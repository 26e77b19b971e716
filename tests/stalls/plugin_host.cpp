// Loads, uses and unloads a plugin a hundred times, and checks that nothing builds up.
// Usage: gort-plugin-host PLUGIN
#include <dlfcn.h>
#include <malloc.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>

namespace {

void require(bool condition, const char* claim) {
    if (condition) return;
    std::cerr << "not true: " << claim << '\n';
    std::_Exit(1);
}

long mapped_pages() {
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages;
}

void use_once(const char* path) {
    void* plugin = ::dlopen(path, RTLD_NOW);
    require(plugin != nullptr, "it loads");
    require(reinterpret_cast<int (*)()>(::dlsym(plugin, "answer"))() == 42, "it answers");
    require(::dlclose(plugin) == 0, "it closes");
    require(::dlopen(path, RTLD_NOW | RTLD_NOLOAD) == nullptr, "it is unloaded");
    require(std::raise(SIGURG) == 0, "no handler is left pointing into it");
}

} // namespace

int main(int argc, char** argv) {
    require(argc == 2, "the plugin is named");
    ::mallopt(M_ARENA_MAX, 1); // NOLINT(concurrency-mt-unsafe): there is one thread
    for (int round = 0; round < 10; ++round) use_once(argv[1]);
    const long before = mapped_pages();
    for (int round = 10; round < 100; ++round) use_once(argv[1]);
    constexpr long cached_thread_stacks = (48 << 20) / 4096; // glibc keeps up to 40 MiB
    require(mapped_pages() - before < cached_thread_stacks, "its memory is returned");
}
