#include <kiln/profiler.hpp>

#include <map>
#include <mutex>

#include <kiln/error.hpp>

#include "array/current.hpp"
#include "device/deferral.hpp"
#include "device/timeline.hpp"
#include "inspect/profile_report.hpp"
#include "io/file.hpp"
#include "support/text.hpp"

namespace kiln {

struct detail::profile {
    explicit profile(const context& source)
        : watched{source}, timeline{context_access::state_of(source).timeline()},
          first{timeline.listen()} {}

    [[nodiscard]] std::vector<runtime::sample> samples() const {
        runtime::settle_deferred("reading a profiler");
        return timeline.since(first);
    }

    [[nodiscard]] std::vector<profile_row> rows_of(std::span<const runtime::sample> taken) const {
        std::vector<profile_row> rows = io::rows_of(taken);
        for (profile_row& row : rows) {
            row.place = timeline.place_of(row.name);
        }
        return rows;
    }

    /// Sections of one name share a track.
    runtime::track_ptr track_of(const std::string& name) {
        const std::lock_guard lock{mutex};
        runtime::track_ptr& track = tracks[name];
        if (track == nullptr) {
            track = std::make_shared<const std::string>(concat("host: ", name));
        }
        return track;
    }

    context watched;
    runtime::timeline& timeline;
    std::int64_t begin = runtime::host_clock();
    std::size_t first;
    std::mutex mutex;
    std::map<std::string, runtime::track_ptr> tracks;
};

profiler::section::section(const profiler& owner, std::string_view name)
    : profile_{owner.profile_}, name_{name}, begin_{detail::runtime::host_clock()} {}

profiler::section::~section() {
    profile_->timeline.add({detail::runtime::sample::kind::host, profile_->track_of(name_), name_,
                            0, begin_, detail::runtime::host_clock()});
}

profiler::profiler(const context& watched) : profile_{std::make_shared<detail::profile>(watched)} {}

profiler::~profiler() { profile_->timeline.leave(); }

std::vector<profile_row> profiler::rows() const { return profile_->rows_of(profile_->samples()); }

std::string profiler::table() const {
    const std::vector<detail::runtime::sample> samples = profile_->samples();
    return detail::io::table_of(profile_->rows_of(samples), samples);
}

std::string profiler::trace() const {
    return detail::io::trace_of(profile_->samples(), profile_->watched.device().name,
                                profile_->begin);
}

void profiler::save_trace(detail::file_path path) const {
    const std::string text = trace();
    detail::io::output_file file{"save_trace", path.text};
    file.write(std::as_bytes(std::span{text}));
    file.commit();
}

} // namespace kiln
