// A select whose cases are known only at run time.
//
//     gort::selector inputs;
//     for (const auto& feed : feeds) inputs.add(gort::on_recv(feed, handle));
//     for (;;) inputs.wait();
//
// A selector is reusable, and owns the channels, contexts, values and handlers of its cases. One
// goroutine or thread uses it at a time.
#pragma once

#include <gort/select.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <source_location>
#include <unordered_map>
#include <utility>
#include <vector>

namespace gort {

class selector {
public:
    static constexpr std::size_t max_cases = 65'536;

    /// Returns the case's id. Ids count up from zero and are never reused. Throws std::length_error
    /// past max_cases, and std::invalid_argument for a second otherwise().
    template <detail::select_case Case>
    std::size_t add(Case&& one) {
        make_room_for(Case::kind);
        if constexpr (Case::kind == detail::case_kind::send ||
                      Case::kind == detail::case_kind::done) {
            return keep(std::forward<Case>(one).owning());
        } else {
            return keep(std::forward<Case>(one));
        }
    }

    /// False if there is no such case. A handler may add and remove cases, its own included.
    bool remove(std::size_t id);

    /// Waits for one case, runs its handler and returns its id. A timeout counts from this call. A
    /// send case delivers its value once, and is then removed.
    std::size_t wait(std::source_location site = std::source_location::current());

    /// Also fails, with no case having taken effect, if the context is or becomes done.
    [[nodiscard]] result<std::size_t>
    wait(const context& limit, std::source_location site = std::source_location::current());

    [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
    [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }

    selector() = default;
    selector(selector&&) = default;
    selector& operator=(selector&&) = default;
    ~selector() = default;

private:
    struct entry {
        virtual ~entry() = default;
        virtual detail::raw_case describe() noexcept = 0;
        virtual void finish(detail::transfer status) = 0;

        std::size_t id = 0;
        detail::channel_ref keeps_alive;
    };

    template <class Case>
    struct entry_of final : entry {
        explicit entry_of(Case&& given) : one(std::move(given)) {}
        detail::raw_case describe() noexcept override {
            if constexpr (Case::kind == detail::case_kind::recv) {
                return one.describe_for_reuse();
            } else {
                return one.describe();
            }
        }
        void finish(detail::transfer status) override { static_cast<void>(one.finish(status)); }

        Case one;
    };

    template <class Case>
    std::size_t keep(Case&& one) {
        return insert(std::make_shared<entry_of<Case>>(std::forward<Case>(one)));
    }

    void make_room_for(detail::case_kind kind);
    std::size_t insert(std::shared_ptr<entry> added);
    detail::selected choose(std::source_location site);
    std::size_t finish(detail::selected winner);

    // Parallel, in no particular order. Entries are shared so that one outlives its own handler.
    std::vector<std::shared_ptr<entry>> entries_;
    std::vector<detail::raw_case> cases_;
    std::vector<detail::case_scratch> scratch_;
    std::unordered_map<std::size_t, std::size_t> position_of_;
    std::optional<std::size_t> otherwise_id_;
    std::size_t next_id_ = 0;
};

} // namespace gort
