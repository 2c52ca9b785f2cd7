#include "mpi/partial.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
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
    [[nodiscard]] std::size_t numbers_at() const noexcept {
        return sizeof(header) + static_cast<std::size_t>(round_up(count * size_of(type), 8));
    }
    [[nodiscard]] std::size_t number_count() const noexcept {
        return ir::is_numbered(how) || how == op::prod_part ? static_cast<std::size_t>(count) : 0;
    }
    [[nodiscard]] std::size_t used_bytes() const noexcept {
        return numbers_at() + number_count() * sizeof(std::int64_t);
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
T scaled(T value, std::int64_t exponent) noexcept {
    const auto power = static_cast<int>(std::clamp<std::int64_t>(exponent, -4096, 4096));
    if constexpr (complex_number<T>) {
        return {std::ldexp(value.real(), power), std::ldexp(value.imag(), power)};
    } else {
        return static_cast<T>(std::ldexp(static_cast<double>(value), power));
    }
}

/// The power of two that brings `value` close to 1, or 0 if there is none.
template <class T>
int exponent_of(T value) noexcept {
    const auto size = std::max(std::abs(static_cast<double>(std::real(value))),
                               std::abs(static_cast<double>(std::imag(value))));
    return size != 0 && std::isfinite(size) ? std::ilogb(size) : 0;
}

/// Calls `visit` with a zero of `type`.
template <class Visit>
void with_type(dtype type, const Visit& visit) noexcept {
    [&]<std::size_t... Type>(std::index_sequence<Type...> /*all*/) {
        ((static_cast<std::size_t>(type) == Type
              ? visit(type_of<working_type(static_cast<dtype>(Type))>{})
              : void()),
         ...);
    }(std::make_index_sequence<std::tuple_size_v<element_types>>{});
}

template <class T>
void merge_values(const header& about, const std::byte* earlier, std::byte* later) noexcept {
    const std::byte* const earlier_numbers = earlier + about.numbers_at();
    std::byte* const later_numbers = later + about.numbers_at();
    for (std::int64_t i = 0; i < about.count; ++i) {
        const auto first = read<T>(earlier + sizeof(header), i);
        const auto second = read<T>(later + sizeof(header), i);
        if (about.how == op::sum || about.how == op::prod) {
            write(later + sizeof(header), i, accumulated(about.how, first, second));
            continue;
        }
        if (about.how == op::prod_part) {
            const T product = accumulated(about.how, first, second);
            const int shift = exponent_of(product);
            write(later + sizeof(header), i, scaled(product, -shift));
            write(later_numbers, i,
                  read<std::int64_t>(earlier_numbers, i) + read<std::int64_t>(later_numbers, i) +
                      shift);
            continue;
        }
        bool takes_first = beats(about.how, first, second);
        if (about.number_count() > 0) {
            const auto here = read<std::int64_t>(earlier_numbers, i);
            const auto there = read<std::int64_t>(later_numbers, i);
            takes_first = takes_first || (!beats(about.how, second, first) && here < there);
            write(later_numbers, i, takes_first ? here : there);
        }
        write(later + sizeof(header), i, takes_first ? first : second);
    }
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

std::span<std::int64_t> partial::numbers() noexcept {
    const auto about = read<header>(bytes_.data());
    return {reinterpret_cast<std::int64_t*>(bytes_.data() + about.numbers_at()),
            about.number_count()};
}

void partial::take_exponents() noexcept {
    with_type(read<header>(bytes_.data()).type, [&]<class T>(T /*zero*/) {
        for (std::int64_t i = 0; std::int64_t & exponent : numbers()) {
            exponent = static_cast<std::int64_t>(std::real(read<T>(values().data(), i++)));
        }
    });
}

void partial::apply_exponents() noexcept {
    with_type(read<header>(bytes_.data()).type, [&]<class T>(T /*zero*/) {
        for (std::int64_t i = 0; const std::int64_t exponent : numbers()) {
            write(values().data(), i, scaled(read<T>(values().data(), i), exponent));
            ++i;
        }
    });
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
        with_type(first.type, [&]<class T>(T /*zero*/) { merge_values<T>(first, earlier, later); });
    } else if (first.is_filled) {
        std::memcpy(later, earlier, first.used_bytes());
    }
}

} // namespace kiln::detail::sharding
