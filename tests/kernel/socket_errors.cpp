// Sockets whose calls fail, or succeed in a way that brings no event.
#include "net/sockets.hpp"
#include "support/process.hpp"
#include "support/sandbox.hpp"

#include <sys/socket.h>

namespace gort::test {
namespace {

TEST(SocketError, DiallingPortZeroOverUdpReturns) {
    const cancel_scope limited = with_timeout({}, hang_limit);
    const net::connection made = must(net::dial(limited, net::udp, "127.0.0.1:0"));
    EXPECT_EQ(made.remote_address().to_string(), "127.0.0.1:0");
}

TEST(SocketError, DialFailsIfItMayNotAskForItsProgress) {
    for (const int number : {SYS_getpeername, SYS_getsockopt}) {
        in_fresh_process([number] {
            // Its queue is full, so a dial stays in progress.
            const net::listener door = must(net::listen(net::tcp, "127.0.0.1:0", {.backlog = 1}));
            const std::string target = door.local_address().to_string();
            const std::array queued{must(net::dial(net::tcp, target)),
                                    must(net::dial(net::tcp, target))};
            refuse_call(number);
            const cancel_scope limited = with_timeout({}, hang_limit);
            EXPECT_EQ(code_of(net::dial(limited, net::tcp, target)),
                      std::errc::operation_not_permitted);
        });
    }
}

// With no descriptor, the resolver cannot reach a name server.
TEST(SocketError, LookUpWithoutDescriptorsSaysSo) {
    in_fresh_process([] {
        set_soft_limit(RLIMIT_NOFILE, 0);
        for (const char* target : {"localhost:80", "127.0.0.1:http"}) {
            EXPECT_EQ(code_of(net::resolve(net::tcp, target)), std::errc::too_many_files_open);
        }
    });
}

TEST(SocketError, SendingToAFullUnixQueueDoesNotSpin) {
    const auto open = [](const char* role) {
        const std::string name = "@gort-" + std::to_string(::getpid()) + role;
        return must(net::listen_packet(net::unix_datagram, name));
    };
    const net::packet_socket from = open("from");
    const net::packet_socket to = open("to");
    const auto used_before = processor_time();
    const cancel_scope limited = with_timeout({}, 500ms);
    run([&] {
        while (from.send_to(limited, "x", to.local_address())) {
        }
    });
    EXPECT_TRUE(limited.err());
    EXPECT_LT(processor_time() - used_before, 100ms);
}

TEST(SocketError, RefusedPollingIsFatalInsteadOfASpin) {
    expect_ending({is_fatal, {"refuses epoll_pwait"}}, [] {
        refuse_call(SYS_epoll_pwait);
        const auto ends = must(net::connected_pair());
        std::array<char, 1> byte{};
        const cancel_scope limited = with_timeout({}, hang_limit);
        crew reader;
        reader.park([&] { static_cast<void>(ends.first.read(limited, byte)); });
        must(ends.second.write("x"));
    });
}

TEST(SocketError, TheLimitOnWatchesIsNamed) {
    expect_ending({testing::ExitedWithCode(0), {"max_user_watches"}}, [] {
        refuse_call(SYS_epoll_ctl, ENOSPC);
        const auto ends = must(net::connected_pair());
        std::array<char, 1> byte{};
        EXPECT_EQ(code_of(ends.first.read(byte)), std::errc::no_space_on_device);
    });
}

TEST(SocketError, ASocketThatWouldStayBlockingIsNotAdopted) {
    in_fresh_process([] {
        std::array<int, 2> ends{};
        ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
        refuse_call(SYS_ioctl);
        EXPECT_EQ(code_of(net::connection::adopt(ends[0])), std::errc::operation_not_permitted);
    });
}

TEST(SocketError, ClosingLeavesASuccessorsFile) {
    const std::string path = testing::TempDir() + "gort-door-" + std::to_string(::getpid());
    const net::listener old = must(net::listen(net::unix_stream, path));
    ASSERT_EQ(::unlink(path.c_str()), 0);
    const net::listener successor = must(net::listen(net::unix_stream, path));
    old.close();
    EXPECT_TRUE(net::dial(net::unix_stream, path));
    successor.close();
    EXPECT_NE(::access(path.c_str(), F_OK), 0);
}

} // namespace
} // namespace gort::test
