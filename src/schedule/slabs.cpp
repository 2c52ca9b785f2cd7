#include "schedule/slabs.hpp"

#include <algorithm>
#include <numeric>

#include "support/arithmetic.hpp"

namespace kiln::detail::schedule {

namespace {

/// The number of lines `i`, out of `count`, for which `start + i * pitch` is below `limit`.
std::int64_t lines_below(std::int64_t limit, std::int64_t start, std::int64_t pitch,
                         std::int64_t count) noexcept {
    if (limit <= start || count == 0) {
        return 0;
    }
    return start + (count - 1) * pitch < limit ? count : divide_up(limit - start, pitch);
}

} // namespace

int slabs_for(std::int64_t lines, double cost, std::span<const slab_access> accesses,
              const ir::target& device) noexcept {
    // About half of a core's second-level cache, since later steps bring in other arrays.
    constexpr std::int64_t slab_bytes = 384 << 10;
    constexpr double least_cost = 4000;
    std::array<std::int64_t, ir::resident_limits::buffers> bytes{};
    for (const slab_access& one : accesses) {
        bytes[one.buffer] = std::max(bytes[one.buffer], lines * one.pitch);
    }
    const std::int64_t wanted = round_up(
        divide_up(std::accumulate(bytes.begin(), bytes.end(), std::int64_t{1}), slab_bytes),
        device.compute_units);
    // A slab of few lines would narrow to nothing within a step or two.
    const std::int64_t most =
        std::max<std::int64_t>(lines / 8, std::min<std::int64_t>(lines, device.compute_units));
    return static_cast<int>(std::clamp<std::int64_t>(
        std::min({wanted, most, static_cast<std::int64_t>(cost / least_cost)}), 1,
        slab_chain::most_slabs));
}

void slab_chain::hull::add(const slab_access& one, lines part) noexcept {
    if (part.first < part.end) {
        low = std::min(low, one.first + part.first * one.pitch);
        high = std::max(high, one.last + (part.end - 1) * one.pitch);
    }
}

void slab_chain::accesses_of::add(const slab_access& one, lines part) noexcept {
    used.add(one, part);
    if (one.writes) {
        written.add(one, part);
    }
}

void slab_chain::start(int slabs) {
    slabs_ = slabs;
    known_.assign(shares_.size() * slabs, {});
    shares_ = {};
    taken_.clear();
}

/// The part of `wanted` that meets nothing which an earlier step leaves to other slabs or to gaps.
slab_chain::lines slab_chain::narrowed(lines wanted, int slab,
                                       std::span<const slab_access> accesses) noexcept {
    lines own = wanted;
    for (const slab_access& one : accesses) {
        const neighbours& others = at(slab, one.buffer);
        const hull& below = one.writes ? others.below.used : others.below.written;
        const hull& above = one.writes ? others.above.used : others.above.written;
        own.first =
            std::max(own.first, lines_below(below.high + 1, one.first, one.pitch, wanted.end));
        own.end = std::min(own.end, lines_below(above.low, one.last, one.pitch, wanted.end));
    }
    const std::int64_t none = slab == 0 ? 0 : own.first;
    return own.first < own.end ? own : lines{none, none};
}

bool slab_chain::are_gaps_apart(int buffer) noexcept {
    accesses_of before;
    for (int slab = 0; slab + 1 < slabs_; ++slab) {
        const accesses_of& gap = at(slab, buffer).gap;
        if (gap.used.low <= before.written.high || gap.written.low <= before.used.high) {
            return false;
        }
        before.written.high = std::max(before.written.high, gap.written.high);
        before.used.high = std::max(before.used.high, gap.used.high);
    }
    return true;
}

bool slab_chain::add(std::int64_t count, std::span<const slab_access> accesses, bool is_wide,
                     std::int64_t target_bytes) {
    // Each slab keeps to its part of a buffer, so a boundary's step falls to the slab that has it.
    const slab_access& store = accesses.back();
    share& part = shares_[store.buffer];
    if (part.bytes == 0) {
        part = is_wide ? share{store.first, divide_up(count * store.pitch, slabs_)}
                       : share{0, divide_up(target_bytes, slabs_)};
    }
    const auto first_line = [&](int slab) {
        return slab == 0 ? 0
               : slab == slabs_
                   ? count
                   : lines_below(part.first + slab * part.bytes, store.first, store.pitch, count);
    };

    std::array<lines, most_slabs + 1> own{};
    for (int slab = 0; slab < slabs_; ++slab) {
        own[slab] = narrowed({first_line(slab), first_line(slab + 1)}, slab, accesses);
    }
    own[slabs_] = {count, count};
    const std::int64_t fair = is_wide && size() > 0 ? 2 * divide_up(count, slabs_) : count;
    for (int slab = 0; slab < slabs_; ++slab) {
        const lines gap{own[slab].end, own[slab + 1].first};
        if (std::max(own[slab].end - own[slab].first, gap.end - gap.first) > fair) {
            return false;
        }
        for (const slab_access& one : accesses) {
            neighbours& others = at(slab, one.buffer);
            others.below.add(one, {0, own[slab].first});
            others.above.add(one, {own[slab].end, count});
            others.gap.add(one, gap);
        }
    }
    if (!std::ranges::all_of(
            accesses, [this](const slab_access& one) { return are_gaps_apart(one.buffer); })) {
        return false;
    }
    taken_.insert(taken_.end(), own.begin(), own.begin() + slabs_);
    return true;
}

} // namespace kiln::detail::schedule
