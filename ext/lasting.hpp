// Goroutines go on running while statics are destroyed, so what they use must not be.
#pragma once

namespace gort::ext {

/// The one T, such as a category of errors.
template <class T>
const T& lasting() noexcept {
    static const union holder {
        T value{};
        ~holder() {} // NOLINT(modernize-use-equals-default): that would be deleted
    } held;
    return held.value;
}

} // namespace gort::ext
