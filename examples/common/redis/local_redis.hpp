// A redis-server of one's own, on a loopback port that the kernel chooses.
#pragma once

#include "common/redis/child.hpp"

#include <memory>
#include <string>
#include <vector>

namespace example {

class reserved_port {
public:
    reserved_port();
    reserved_port(const reserved_port&) = delete;
    reserved_port& operator=(const reserved_port&) = delete;
    ~reserved_port();

    [[nodiscard]] int number() const { return number_; }

private:
    int socket_;
    int number_ = 0;
};

class local_redis {
public:
    /// `settings` are redis-server's arguments; with none, it saves nothing. Starts it.
    explicit local_redis(std::vector<std::string> settings = {});

    [[nodiscard]] std::string address() const { return "127.0.0.1:" + port(); }
    [[nodiscard]] std::string port() const { return std::to_string(port_.number()); }

    /// As kill -9. The port and the files are kept for start().
    void kill() { server_.reset(); }
    /// Returns once it takes commands, and throws with its log if it never will.
    void start();
    void signal(int number) const { server_->signal(number); }

private:
    std::vector<std::string> settings_;
    temporary_directory files_;
    reserved_port port_;
    std::unique_ptr<child> server_;
};

} // namespace example
