// A hash map from 64-bit tokens that empties in constant time and keeps its memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace kiln::detail {

class token_map {
public:
    static constexpr int absent = -1;

    void clear() noexcept {
        ++generation_;
        count_ = 0;
    }

    [[nodiscard]] int find(std::uint64_t token) const noexcept {
        const slot& found = slots_[position_of(token)];
        return found.generation == generation_ ? found.value : absent;
    }

    /// `token` must be absent.
    [[gnu::always_inline]] void insert(std::uint64_t token, int value) {
        if (2 * ++count_ > slots_.size()) {
            grow();
        }
        slots_[position_of(token)] = {token, generation_, value};
    }

private:
    struct slot {
        std::uint64_t token = 0;
        std::uint64_t generation = 0;
        int value = 0;
    };

    [[nodiscard]] std::size_t position_of(std::uint64_t token) const noexcept {
        constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        const std::size_t mask = slots_.size() - 1;
        std::size_t position = static_cast<std::size_t>((token * golden_ratio) >> 32) & mask;
        while (slots_[position].generation == generation_ && slots_[position].token != token) {
            position = (position + 1) & mask;
        }
        return position;
    }

    [[gnu::noinline]] void grow() {
        for (const slot& old : std::exchange(slots_, std::vector<slot>(2 * slots_.size()))) {
            if (old.generation == generation_) {
                slots_[position_of(old.token)] = old;
            }
        }
    }

    std::vector<slot> slots_ = std::vector<slot>(64);
    std::uint64_t generation_ = 1;
    std::size_t count_ = 0;
};

} // namespace kiln::detail
