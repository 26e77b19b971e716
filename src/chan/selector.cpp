#include <gort/selector.hpp>

#include <algorithm>
#include <stdexcept>

namespace gort {

void selector::make_room_for(detail::case_kind kind) {
    if (kind == detail::case_kind::otherwise && otherwise_id_) {
        throw std::invalid_argument("gort: a selector takes at most one otherwise()");
    }
    if (size() == max_cases) throw std::length_error("gort: a selector takes at most 65536 cases");
    if (size() + 1 < scratch_.size()) return; // one more for the context of a wait
    const std::size_t room = std::max<std::size_t>(2 * size(), 8);
    entries_.reserve(room);
    cases_.reserve(room);
    scratch_.resize(room);
}

std::size_t selector::insert(std::shared_ptr<entry> added) {
    const detail::raw_case described = added->describe();
    position_of_.emplace(next_id_, size());
    added->id = next_id_;
    added->keeps_alive = detail::channel_ref::share(described.target);
    if (described.kind == detail::case_kind::otherwise) otherwise_id_ = next_id_;
    entries_.push_back(std::move(added));
    cases_.push_back(described);
    return next_id_++;
}

bool selector::remove(std::size_t id) {
    const auto found = position_of_.find(id);
    if (found == position_of_.end()) return false;
    const std::size_t position = found->second;
    const std::shared_ptr<entry> removed = entries_[position]; // destroyed once all is consistent
    entries_[position] = entries_.back();
    cases_[position] = cases_.back();
    position_of_.at(entries_[position]->id) = position;
    entries_.pop_back();
    cases_.pop_back();
    position_of_.erase(found);
    if (otherwise_id_ == id) otherwise_id_.reset();
    return true;
}

std::size_t selector::wait(std::source_location site) {
    return finish(choose(site));
}

result<std::size_t> selector::wait(const context& limit, std::source_location site) {
    if (const std::error_code error = limit.err()) return std::unexpected(error);
    if (scratch_.empty()) scratch_.resize(1);
    detail::selected winner{};
    {
        cases_.push_back(on_done(limit).describe());
        const auto pop = [](auto* cases) { cases->pop_back(); };
        const std::unique_ptr<decltype(cases_), decltype(pop)> afterwards(&cases_);
        winner = choose(site);
    }
    if (winner.index == size()) return std::unexpected(limit.err());
    return finish(winner);
}

detail::selected selector::choose(std::source_location site) {
    using namespace detail;
    return select_among(cases_.data(), scratch_.data(), cases_.size(), case_order::random,
                        otherwise_id_ ? patience::no_wait : patience::wait, site);
}

std::size_t selector::finish(detail::selected winner) {
    using namespace detail;
    const std::shared_ptr<entry> won = entries_[winner.index];
    if (cases_[winner.index].kind == case_kind::send && winner.status == transfer::done) {
        remove(won->id);
    }
    won->finish(winner.status);
    return won->id;
}

} // namespace gort
