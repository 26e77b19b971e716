// Which elements a channel may move under its lock, which is several times faster.
//
//     struct job { int id; std::string path; };
//     template <> inline constexpr bool gort::plainly_movable<job> = true;
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace gort {

/// A promise that moving a T, and destroying one that was moved from, only reads and writes those
/// objects: it never allocates, frees, locks, throws or calls gort.
template <class T>
inline constexpr bool plainly_movable = std::is_trivially_copyable_v<T>;

template <class Char>
inline constexpr bool plainly_movable<std::basic_string<Char>> = true;
template <class T>
inline constexpr bool plainly_movable<std::unique_ptr<T>> = true;
template <class T>
inline constexpr bool plainly_movable<std::shared_ptr<T>> = true;
#ifndef _GLIBCXX_DEBUG // whose vectors take a lock
template <class T>
inline constexpr bool plainly_movable<std::vector<T>> = true;
#endif
template <class T>
inline constexpr bool plainly_movable<std::optional<T>> = plainly_movable<T>;
template <class First, class Second>
inline constexpr bool plainly_movable<std::pair<First, Second>> =
    plainly_movable<First> && plainly_movable<Second>;

} // namespace gort
