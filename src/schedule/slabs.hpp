// Cuts consecutive steps into slabs along their outermost axes, for the CPU form.
//
// A core takes one slab through all the steps of a *chain* while its data is in the cache. Each
// step leaves out the lines that depend on another slab's, so the slabs narrow from step to step. A
// second launch then runs the gaps between them in the same way. Nothing waits for anything else.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/batch.hpp"
#include "ir/target.hpp"

namespace kiln::detail::schedule {

/// The bytes that one operand of a step reaches: in its line `i`, those from `first + i * pitch` to
/// `last + i * pitch`.
struct slab_access {
    int buffer;
    bool writes;
    std::int64_t first;
    std::int64_t last;
    std::int64_t pitch; ///< Not negative.
};

/// How many slabs suit a chain that starts with a step of so many `lines` and of this `cost`.
int slabs_for(std::int64_t lines, double cost, std::span<const slab_access> accesses,
              const ir::target& device) noexcept;

class slab_chain {
public:
    struct lines {
        std::int64_t first;
        std::int64_t end;
    };

    static constexpr int most_slabs = 64;

    void start(int slabs);

    /// Takes a step of `count` lines, whose last access is a store; or else ends the chain, and
    /// returns false. The chain's first step is always taken. A step that is not `wide` need not be
    /// shared evenly; it lies in a buffer of `target_bytes`.
    bool add(std::int64_t count, std::span<const slab_access> accesses, bool is_wide,
             std::int64_t target_bytes);

    [[nodiscard]] int slabs() const noexcept { return slabs_; }
    [[nodiscard]] std::size_t size() const noexcept { return taken_.size() / slabs_; }

    /// The lines of a step in a slab, and those in the gap that follows it.
    [[nodiscard]] lines in_slab(std::size_t step, int slab) const noexcept {
        return taken_[step * slabs_ + slab];
    }
    [[nodiscard]] lines in_gap(std::size_t step, int slab) const noexcept {
        const std::int64_t end = in_slab(step, slab).end;
        return {end, slab + 1 < slabs_ ? in_slab(step, slab + 1).first : end};
    }

private:
    /// The lowest and the highest byte of some accesses.
    struct hull {
        std::int64_t low = INT64_MAX;
        std::int64_t high = INT64_MIN;

        void add(const slab_access& one, lines part) noexcept;
    };

    struct accesses_of {
        hull written;
        hull used;

        void add(const slab_access& one, lines part) noexcept;
    };

    /// What a slab knows of one buffer.
    struct neighbours {
        accesses_of below; ///< The lines before its own, in the steps so far.
        accesses_of above;
        accesses_of gap;
    };

    /// Slab `i` should write a buffer from `first + i * bytes` on.
    struct share {
        std::int64_t first = 0;
        std::int64_t bytes = 0;
    };

    neighbours& at(int slab, int buffer) noexcept { return known_[buffer * slabs_ + slab]; }
    lines narrowed(lines wanted, int slab, std::span<const slab_access> accesses) noexcept;
    bool are_gaps_apart(int buffer) noexcept;

    int slabs_ = 1;
    std::vector<neighbours> known_;
    std::array<share, ir::resident_limits::buffers> shares_{};
    std::vector<lines> taken_;
};

} // namespace kiln::detail::schedule
