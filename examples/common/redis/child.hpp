// Processes and files that do not outlive the program.
#pragma once

#include <gort/chan.hpp>

#include <sys/types.h>

#include <string>
#include <thread>
#include <vector>

namespace example {

/// Killed when this is destroyed, or the program ends in any way. Ctrl-C does not reach it.
class child {
public:
    /// Appends its output to the file `output`, if that is given. A program that cannot be run ends
    /// with status 127.
    explicit child(std::vector<std::string> words, const std::string& output = {});
    ~child();

    void signal(int number) const;
    /// Closed once it has ended.
    [[nodiscard]] gort::recv_chan<gort::unit> ended() const { return ended_; }
    /// Gives its exit status, or 128 plus the signal that killed it.
    int wait() const; // NOLINT(modernize-use-nodiscard): that of a killed child is known

private:
    pid_t id_ = -1;
    int status_ = 0;
    gort::chan<gort::unit> ended_;
    std::thread parent_;
};

class temporary_directory {
public:
    temporary_directory();
    temporary_directory(const temporary_directory&) = delete;
    temporary_directory& operator=(const temporary_directory&) = delete;
    ~temporary_directory();

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// Empty if there is no such file.
std::string contents_of(const std::string& path);

} // namespace example
