// The words that steer a batch's kernel, as the host writes them.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "ir/batch.hpp"

namespace kiln::detail::schedule {

struct table {
    /// A scalar that follows a param or a random draw.
    struct live_value {
        node* source;
        std::size_t word;
        std::size_t size;
        std::size_t copy;
    };

    /// A place at which a launch may stop.
    struct stop {
        std::int32_t rows; ///< With several groups in a resident batch, the copies of their lists.
        ir::bit_set saves; ///< Of a fused batch: what its last round must write besides.
        std::size_t statements = 0; ///< Those before it, in all the copies.
        /// Of a resident batch: the row at which the launch starts, and its work-groups.
        std::int32_t first = 0;
        int groups = 1;
    };

    void clear() noexcept {
        words.clear();
        live.clear();
        launches.clear();
        copies.clear();
    }

    /// Appends a row of zeros, and returns its first word.
    std::size_t add_row() {
        words.resize(words.size() + row_words);
        return words.size() - row_words;
    }

    [[nodiscard]] std::int32_t rows() const noexcept {
        return static_cast<std::int32_t>(words.size() / row_words);
    }

    void write(std::size_t word, const ir::typed_value& value, std::size_t copy) {
        const auto size = static_cast<std::size_t>(size_of(value.type));
        // The usual size is spelled out, so that it costs no call.
        std::memcpy(&words[word], value.bytes.data(), size == 4 ? 4 : size);
        if (value.live != nullptr) {
            live.push_back({value.live, word, size, copy});
        }
    }

    std::size_t row_words = 0;
    std::vector<std::uint32_t> words;
    std::vector<live_value> live;
    std::vector<stop> launches; ///< Where each one ends.
    std::vector<stop> copies;   ///< Where each copy of the run ends, if it is written many times.
};

} // namespace kiln::detail::schedule
