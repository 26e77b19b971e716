// Sockets, and other libraries' descriptors.
#include "network.hpp"

#include <gort/net/asio.hpp>

#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>

namespace soak {

std::pair<net::connection, net::connection> any_stream(dice& random) {
    const int way = roll(random, 4);
    if (way == 0) return net::memory_pair();
    if (way == 1) return got(net::connected_pair());
    const net::protocol kind = way == 2 ? net::tcp : net::unix_stream;
    const net::listener door =
        got(net::listen(kind, way == 2 ? "127.0.0.1:0" : '@' + unique_name()));
    net::connection served;
    wait_group accepting;
    accepting.go([&, first_try = briefly(random)] {
        const auto early = door.accept(first_try);
        served = early ? *early : got(door.accept());
    });
    net::connection dialled = got(net::dial(kind, door.local_address().to_string()));
    accepting.wait();
    return {std::move(dialled), std::move(served)};
}

namespace {

/// An echo, in which whatever a context interrupts is taken up again where it stopped.
count streams(dice& random) {
    const auto ends = any_stream(random);
    const std::string_view sent = letters(any_size(random, 20));
    std::string back(sent.size(), '\0');
    require_error(ends.first.read(briefly(random), back), errc::deadline_exceeded);
    const auto finish = [](auto rest, const auto& transfer) {
        for (net::transfer_result done; !(done = transfer(rest));) {
            require_error(done, errc::deadline_exceeded);
            rest = rest.after(done.error().transferred());
        }
    };
    in_parallel(random, 3, [&](int part, dice& own) {
        if (part == 0) {
            finish(net::const_buffer(sent),
                   [&](auto rest) { return ends.first.write(briefly(own), rest); });
            got(ends.first.close_write());
        } else if (part == 1) {
            std::vector<std::byte> room(4096);
            while (const auto size = ends.second.read(room))
                got(ends.second.write({room.data(), *size}));
            got(ends.second.close_write());
        } else {
            finish(net::mutable_buffer(back),
                   [&](auto rest) { return ends.first.read_exactly(briefly(own), rest); });
            require(back == sent);
            require_error(ends.first.read(back), net::errc::end_of_stream);
        }
    });
    return std::ssize(sent);
}

/// The lines of several writers never mix.
count lines(dice& random) {
    const auto ends = any_stream(random);
    const int writers = any_size(random, 3);
    const int each = any_size(random, 6);
    std::atomic<count> unread{0};
    in_parallel(random, writers + 1, [&](int index, dice& own) {
        for (int i = 0; index < writers && i < each; ++i) {
            const std::string_view line = letters(any_size(own, 15));
            unread += std::ssize(line);
            got(ends.first.write_vectored(std::array<net::const_buffer, 2>{line, "\r\n"}));
        }
        net::reader input(ends.second);
        for (int i = 0; index == writers && i < writers * each; ++i) {
            const std::string_view line = persist([&] { return input.read_line(briefly(own)); });
            require(line == letters(static_cast<int>(line.size())));
            unread -= std::ssize(line);
        }
    });
    ends.first.close();
    require(unread == 0);
    return count{writers} * each;
}

count asio_streams(dice& random) {
    const auto ends = any_stream(random);
    const std::string_view sent = letters(any_size(random, 19));
    std::string back(sent.size(), '\0');
    wait_group writing;
    writing.go([&] {
        net::asio_stream output(ends.first);
        boost::asio::write(output, boost::asio::buffer(sent));
    });
    for (auto rest = boost::asio::buffer(back); rest.size() != 0;) {
        const cancel_scope limit = briefly(random);
        net::asio_stream input(ends.second, limit);
        boost::system::error_code error;
        rest += boost::asio::read(input, rest, error);
        require(!error || error == boost::asio::error::timed_out);
    }
    writing.wait();
    ends.first.close();
    require(back == sent);
    return std::ssize(sent);
}

/// A deadline that is moved, or a close, releases all who wait.
count interruptions(dice& random) {
    const auto ends = any_stream(random);
    const bool closes = roll(random, 2) == 0;
    const errc expected = closes ? errc::closed : errc::deadline_exceeded;
    const int waiters = any_size(random, 3);
    ends.first.set_deadline(clock::now() + 1h);
    in_parallel(random, waiters + 1, [&](int index, dice& own) {
        if (index == waiters) {
            sleep_for(a_moment(own));
            require(closes ? ends.first.close()
                           : ends.first.set_deadline(clock::now() + a_moment(own)));
        } else if (index % 2 == 0) {
            std::array<char, 1> room;
            require_error(ends.first.read(room), expected);
        } else {
            net::transfer_result sent;
            while (sent) sent = ends.first.write(letters(1 << 16));
            require_error(sent, expected);
        }
    });
    ends.first.close();
    return waiters;
}

/// One at a time, so that the kernel drops none.
count datagrams(dice& random) {
    const bool is_udp = roll(random, 2) == 0;
    const auto open_port = [&] {
        return got(is_udp ? net::listen_packet(net::udp, "127.0.0.1:0")
                          : net::listen_packet(net::unix_datagram, '@' + unique_name()));
    };
    const std::array ports{open_port(), open_port()};
    const int total = any_size(random, 7);
    in_parallel(random, 2, [&](int side, dice& own) {
        const net::packet_socket& port = side == 0 ? ports[0] : ports[1];
        const net::address other = (side == 0 ? ports[1] : ports[0]).local_address();
        std::array<char, 1000> room;
        for (int i = 1; i <= total; ++i) {
            const std::string_view text = letters(10 * i);
            if (side == 0) got(port.send_to(text, other));
            const auto came = persist([&] { return port.receive_from(briefly(own), room); });
            require(came.sender == other && came.truncated == (text.size() > room.size()));
            require(std::string_view(room.data(), came.size) == text.substr(0, room.size()));
            if (side == 1) got(port.send_to(text, other));
        }
    });
    return total;
}

count readiness(dice& random) {
    std::array<int, 2> ends{};
    require(pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) == 0);
    const std::string_view sent = letters(any_size(random, 19));
    std::string back;
    in_parallel(random, 2, [&](int side, dice& own) {
        for (std::string_view rest = sent; side == 0 && !rest.empty();) {
            persist([&] { return net::wait_writable(briefly(own), ends[1]); });
            const ssize_t size = write(ends[1], rest.data(), rest.size());
            require(size > 0);
            rest.remove_prefix(static_cast<std::size_t>(size));
        }
        for (std::array<char, 8192> room; side == 1 && back.size() < sent.size();) {
            if (select(net::on_readable(ends[0]), on_timeout(a_moment(own))) != 0) continue;
            const ssize_t size = read(ends[0], room.data(), room.size());
            require(size > 0);
            back.append(room.data(), static_cast<std::size_t>(size));
        }
    });
    require(back == sent && close(ends[0]) == 0 && close(ends[1]) == 0);
    return std::ssize(sent);
}

/// Look-ups and dials, many of which are abandoned part of the way.
count dials(dice& random) {
    const net::listener door = got(net::listen(net::tcp4, "127.0.0.1:0"));
    const std::string target = "localhost:" + std::to_string(door.local_address().port());
    require(got(net::resolve(net::tcp4, target)).front() == door.local_address());
    const int callers = any_size(random, 2);
    in_parallel(random, callers, [&](int, dice& own) {
        const auto hasty = net::dial(briefly(own), net::tcp4, target);
        if (!hasty) require_error(hasty, errc::deadline_exceeded);
        const net::connection line = hasty ? *hasty : got(net::dial(net::tcp4, target));
        require(line.remote_address() == door.local_address());
        got(line.set_linger(0s));
    });
    return callers;
}

const enrolment of_network{
    {"streams", streams},           {"lines", lines},         {"interruptions", interruptions},
    {"datagrams", datagrams},       {"readiness", readiness}, {"dials", dials},
    {"Asio streams", asio_streams},
};

} // namespace
} // namespace soak
