#pragma once

#include <gort/net/buffer.hpp>
#include <gort/net/error.hpp>

namespace gort::detail {

/// read_exactly(), from a function that reads some.
template <class ReadSome>
net::transfer_result read_until_full(net::mutable_buffer into, ReadSome read_some) {
    for (std::size_t done = 0; done < into.size();) {
        const result<std::size_t> size = read_some(into.after(done));
        if (!size) {
            const bool cut_short = done != 0 && size.error() == net::errc::end_of_stream;
            return std::unexpected(
                net::transfer_error(cut_short ? net::errc::truncated : size.error(), done));
        }
        done += *size;
    }
    return {};
}

} // namespace gort::detail
