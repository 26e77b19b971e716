#include "trace/recorder.hpp"

#include "trace/mailbox.hpp"
#include "trace/streams.hpp"

#include <algorithm>

namespace gort::detail::trace {

std::uint32_t recorder::begin_epoch() {
    chunks.set_epoch(++last_epoch_);
    observers::add(observers::tracer);
    alert_workers();
    return last_epoch_;
}

// A worker keeps its open chunk until it next records or ends, since it may be writing to it.
void recorder::pause_unless(bool wanted) {
    collect_mailed_marks();
    if (wanted) return;
    observers::remove(observers::tracer);
    chunks.set_epoch(0);
    alert_workers();
    shared_access::close();
}

void recorder::start_file(destination target) {
    const ticks::moment origin = ticks::on_both_clocks();
    file_ = std::make_unique<file>(std::move(target), origin, origin.ticks);
    file_epoch_ = begin_epoch();
    file_->add_census();
}

trace_totals recorder::stop_file() {
    pause_unless(has_flight());
    const std::uint64_t end = ticks::now(); // draining can take long, and nothing is seen meanwhile
    drain();
    for (const chunk* one : open_) {
        if (one->epoch >= file_epoch_) file_->add_loss(*one);
    }
    const std::unique_ptr<file> finished = std::move(file_);
    if (!has_flight()) chunks.release_spares();
    return finished->finish(end);
}

void recorder::start_flight(flight_options limits) {
    const ticks::moment origin = ticks::on_both_clocks();
    flight_ = std::make_unique<flight>(flight{limits, origin, last_epoch_ + 1, origin.ticks, {}});
    begin_epoch();
}

void recorder::stop_flight() {
    pause_unless(has_file());
    for (chunk* one : flight_->kept) chunks.recycle(*one);
    flight_.reset();
    drain();
    chunks.release_spares();
}

trace_totals recorder::snapshot(destination target) {
    drain();
    file out(std::move(target), flight_->origin, flight_->complete_from);
    out.add_census();
    // After the census, or a goroutine that has just started would seem to have always been there.
    const std::uint64_t end = ticks::now(); // as in stop_file()
    collect();
    const auto add = [&](const chunk* one) {
        if (one->epoch < flight_->first_epoch) return;
        out.add_events(*one, 0, one->written);
        out.add_loss(*one);
    };
    std::ranges::for_each(flight_->kept, add);
    std::ranges::for_each(open_, add);
    return out.finish(end);
}

void recorder::drain() {
    collect();
    if (has_flight()) forget_old();
}

void recorder::collect() {
    collect_mailed_marks();
    for (chunk* one = chunks.take_opened(); one != nullptr; one = one->next) open_.push_back(one);
    const auto has_news = [](const chunk* one) { return one->used.load(relaxed) != one->written; };
    if (has_file() && std::ranges::any_of(open_, has_news)) file_->add_clock();
    std::erase_if(open_, [this](chunk* one) { return collect(*one); });
    if (has_file()) file_->flush();
}

bool recorder::collect(chunk& one) {
    const bool sealed = one.sealed.load(acquire); // first: then `used` is final
    const std::uint32_t used = one.used.load(acquire);
    if (has_file() && one.epoch >= file_epoch_) {
        file_->add_events(one, one.written, used);
        if (sealed) file_->add_loss(one);
    }
    one.written = used;
    if (!sealed) return false;

    chunks.note_written();
    if (has_flight() && one.epoch >= flight_->first_epoch) {
        const auto last_tick = [](const chunk* other) -> std::uint64_t { return other->last_tick; };
        auto& kept = flight_->kept;
        kept.insert(std::ranges::upper_bound(kept, last_tick(&one), {}, last_tick), &one);
    } else {
        chunks.recycle(one);
    }
    return true;
}

void recorder::forget_old() {
    auto& [limits, origin, first_epoch, complete_from, kept] = *flight_;
    const ticks::moment now = ticks::on_both_clocks();
    if (const nanos age = now.time - origin.time; age > limits.keep.count()) {
        const double forgotten =
            1 - (static_cast<double>(limits.keep.count()) / static_cast<double>(age));
        const auto span = static_cast<double>(now.ticks - origin.ticks);
        complete_from =
            std::max(complete_from, origin.ticks + static_cast<std::uint64_t>(span * forgotten));
    }
    const std::size_t most = std::max(limits.max_bytes / chunk_size, std::size_t{1});
    while (!kept.empty() && (kept.size() > most || kept.front()->last_tick < complete_from)) {
        complete_from = std::max(complete_from, std::uint64_t{kept.front()->last_tick});
        chunks.recycle(*kept.front());
        kept.pop_front();
    }
}

void recorder::release() {
    drain();
    open_.shrink_to_fit();
    chunks.release_spares();
}

} // namespace gort::detail::trace
