#include "mpi/partial.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "ir/reduction.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::sharding {

namespace {

struct alignas(16) header {
    std::int64_t history = 0;
    std::int64_t count = 0;
    op how = op::sum;
    dtype type = dtype::boolean;
    bool is_filled = false;
    bool is_unanimous = true;

    [[nodiscard]] std::size_t value_bytes() const noexcept {
        return static_cast<std::size_t>(count * size_of(type));
    }
    [[nodiscard]] std::size_t positions_at() const noexcept {
        return sizeof(header) + static_cast<std::size_t>(round_up(count * size_of(type), 8));
    }
    [[nodiscard]] std::size_t position_count() const noexcept {
        return ir::is_numbered(how) ? static_cast<std::size_t>(count) : 0;
    }
    [[nodiscard]] std::size_t used_bytes() const noexcept {
        return positions_at() + position_count() * sizeof(std::int64_t);
    }
};

// MPI's own scratch memory has no promised alignment, so everything is read and written by copy.
template <class T>
T read(const std::byte* first, std::int64_t position = 0) noexcept {
    T value;
    std::memcpy(&value, first + position * sizeof(T), sizeof(T));
    return value;
}

template <class T>
void write(std::byte* first, std::int64_t position, const T& value) noexcept {
    std::memcpy(first + position * sizeof(T), &value, sizeof(T));
}

/// Integers wrap.
template <class T>
T accumulated(op how, T first, T second) noexcept {
    using wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    const auto left = static_cast<wide>(first);   // NOLINT(bugprone-signed-char-misuse)
    const auto right = static_cast<wide>(second); // NOLINT(bugprone-signed-char-misuse)
    return static_cast<T>(how == op::sum ? left + right : left * right);
}

/// A NaN beats any number, and complex numbers compare by their real parts first.
template <class T>
bool beats(op how, T one, T rival) noexcept {
    if (one != one || rival != rival) {
        return rival == rival;
    }
    const auto key = [](T value) {
        if constexpr (complex_number<T>) {
            return std::pair{value.real(), value.imag()};
        } else {
            return value;
        }
    };
    return how == op::min || how == op::argmin ? key(one) < key(rival) : key(rival) < key(one);
}

template <class T>
void merge_values(const header& about, const std::byte* earlier, std::byte* later) noexcept {
    const std::byte* const earlier_positions = earlier + about.positions_at();
    std::byte* const later_positions = later + about.positions_at();
    for (std::int64_t i = 0; i < about.count; ++i) {
        const auto first = read<T>(earlier + sizeof(header), i);
        const auto second = read<T>(later + sizeof(header), i);
        if (about.how == op::sum || about.how == op::prod) {
            write(later + sizeof(header), i, accumulated(about.how, first, second));
            continue;
        }
        bool takes_first = beats(about.how, first, second);
        if (about.position_count() > 0) {
            const auto here = read<std::int64_t>(earlier_positions, i);
            const auto there = read<std::int64_t>(later_positions, i);
            takes_first = takes_first || (!beats(about.how, second, first) && here < there);
            write(later_positions, i, takes_first ? here : there);
        }
        write(later + sizeof(header), i, takes_first ? first : second);
    }
}

template <std::size_t... Type>
void merge_by_type(const header& about, const std::byte* earlier, std::byte* later,
                   std::index_sequence<Type...> /*all*/) noexcept {
    constexpr std::array mergers{&merge_values<type_of<working_type(static_cast<dtype>(Type))>>...};
    mergers[static_cast<std::size_t>(about.type)](about, earlier, later);
}

} // namespace

partial::partial(op how, dtype type, std::int64_t count) {
    const header about{.count = count, .how = how, .type = type};
    bytes_.resize(static_cast<std::size_t>(
        round_up(static_cast<std::int64_t>(about.used_bytes()), block_bytes)));
    write(bytes_.data(), 0, about);
}

std::span<std::byte> partial::values() noexcept {
    return bytes().subspan(sizeof(header), read<header>(bytes_.data()).value_bytes());
}

std::span<std::int64_t> partial::positions() noexcept {
    const auto about = read<header>(bytes_.data());
    return {reinterpret_cast<std::int64_t*>(bytes_.data() + about.positions_at()),
            about.position_count()};
}

void partial::mark_filled() noexcept {
    write(bytes_.data() + offsetof(header, is_filled), 0, true);
}

void partial::set_history(std::int64_t history) noexcept {
    write(bytes_.data() + offsetof(header, history), 0, history);
}

bool partial::is_unanimous() const noexcept { return read<header>(bytes_.data()).is_unanimous; }

void partial::merge(const std::byte* earlier, std::byte* later) noexcept {
    const auto first = read<header>(earlier);
    const auto second = read<header>(later);
    if (first.history != second.history || !first.is_unanimous || !second.is_unanimous) {
        write(later + offsetof(header, is_unanimous), 0, false);
    } else if (first.is_filled && second.is_filled) {
        merge_by_type(first, earlier, later,
                      std::make_index_sequence<std::tuple_size_v<element_types>>{});
    } else if (first.is_filled) {
        std::memcpy(later, earlier, first.used_bytes());
    }
}

} // namespace kiln::detail::sharding
