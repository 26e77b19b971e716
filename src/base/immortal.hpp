#pragma once

namespace gort::detail {

/// For a static that is never destroyed, since goroutines go on running during exit.
template <class T>
union immortal {
    constexpr immortal() : instance() {}
    ~immortal() {} // NOLINT(modernize-use-equals-default): that would be deleted

    T instance;
};

} // namespace gort::detail
