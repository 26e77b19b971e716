#include "common/redis/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace example {
namespace {

[[noreturn]] void become(char* const* words, const char* output, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(127);
    setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    if (*output != '\0') {
        const int file = open(output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (dup2(file, STDOUT_FILENO) < 0 || dup2(file, STDERR_FILENO) < 0) _exit(127);
    }
    execvp(words[0], words);
    _exit(127);
}

} // namespace

// The kernel kills the child when the thread that made it ends, so that cannot be one of gort's.
child::child(std::vector<std::string> words, const std::string& output) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    const gort::chan<int> started(1);
    parent_ = std::thread([&, started, self = getpid()] {
        id_ = fork();
        if (id_ == 0) become(pointers.data(), output.c_str(), self);
        started.send(id_ < 0 ? errno : 0);
        if (id_ < 0) return;
        // It is reaped later, so that until then its id cannot pass to another process.
        siginfo_t how{};
        while (waitid(P_PID, static_cast<id_t>(id_), &how, WEXITED | WNOWAIT) != 0 &&
               errno == EINTR) {
        }
        status_ = how.si_status + (how.si_code == CLD_EXITED ? 0 : 128);
        ended_.close();
    });
    if (const int failure = started.recv().value_or(0); failure != 0) {
        parent_.join();
        throw std::system_error(failure, std::system_category(), "cannot start " + words[0]);
    }
}

child::~child() {
    signal(SIGKILL);
    wait();
    parent_.join();
    waitpid(id_, nullptr, 0);
}

void child::signal(int number) const {
    kill(id_, number);
}

int child::wait() const {
    ended_.recv();
    return status_;
}

temporary_directory::temporary_directory()
    : path_(std::filesystem::temp_directory_path() / "gort-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
        throw std::system_error(errno, std::system_category(), "cannot make " + path_);
    }
}

temporary_directory::~temporary_directory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string contents_of(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return std::move(text).str();
}

} // namespace example
