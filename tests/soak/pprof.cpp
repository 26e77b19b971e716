// Profiles, written as files.
#include "episodes.hpp"

#include <gort/pprof.hpp>

namespace soak {
namespace {

count pprof_files(dice& random) {
    profiler blocked(profile_kind::blocked_time);
    sleep_for(a_moment(random));
    const profile taken = roll(random, 2) == 0 ? blocked.stop() : profile_goroutines();
    const scratch_file file;
    pprof::save(taken, file.path());
    const std::string saved = file.contents();
    require(saved.starts_with("\x1f\x8b") && saved == pprof::encode(taken));
    return std::ssize(saved);
}

const enrolment of_pprof{{"pprof files", pprof_files, 8, &instruments}};

} // namespace
} // namespace soak
