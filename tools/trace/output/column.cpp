#include "output/column.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <zlib.h>

namespace gort::trace_tool {
namespace {

std::string base64_of(const std::vector<Bytef>& bytes) {
    namespace iterators = boost::archive::iterators;
    using encoder = iterators::base64_from_binary<iterators::transform_width<const Bytef*, 6, 8>>;
    std::string text(encoder(bytes.data()), encoder(bytes.data() + bytes.size()));
    text.append((3 - bytes.size() % 3) % 3, '=');
    return text;
}

} // namespace

void column::push(std::uint64_t value) {
    while (width_ < 8 && value >> (8 * width_) != 0) widen(2 * width_);
    if (width_ == 1) return bytes_.push_back(static_cast<char>(value));
    if (width_ == 8) value = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    bytes_.append(reinterpret_cast<const char*>(&value), width_);
}

void column::widen(std::size_t width) {
    const std::string narrow = std::exchange(bytes_, {});
    const std::size_t old_width = std::exchange(width_, width);
    for (std::size_t offset = 0; offset < narrow.size(); offset += old_width) {
        std::uint64_t value = 0;
        std::memcpy(&value, &narrow[offset], old_width);
        push(value);
    }
}

json column::encode() const {
    uLongf size = compressBound(bytes_.size());
    std::vector<Bytef> deflated(size);
    if (compress2(deflated.data(), &size, reinterpret_cast<const Bytef*>(bytes_.data()),
                  bytes_.size(), Z_BEST_SPEED) != Z_OK) {
        throw std::bad_alloc(); // the only way for it to fail, given room
    }
    deflated.resize(size);
    return json::object()
        .add("type", width_ == 8 ? "f64" : "u" + std::to_string(8 * width_))
        .add("data", json::plain(base64_of(deflated)));
}

} // namespace gort::trace_tool
