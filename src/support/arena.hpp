// Memory for many small objects that all die together, and so need no destructors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory_resource>
#include <span>
#include <type_traits>
#include <vector>

#include "support/arithmetic.hpp"

namespace kiln::detail {

class arena final : public std::pmr::memory_resource {
public:
    /// Ends the life of every object. It keeps the memory, since new pages cost more than the
    /// objects that go in them.
    void clear() noexcept { block_ = used_ = 0; }

    template <class T, class... Arguments>
    T& make(Arguments&&... arguments) {
        static_assert(std::is_trivially_destructible_v<T>);
        return *::new (do_allocate(sizeof(T), alignof(T))) T(std::forward<Arguments>(arguments)...);
    }

    /// What `make_one` gives for each of `items`.
    template <class Items, class Make>
    auto list(const Items& items, const Make& make_one) {
        using T = std::remove_cvref_t<std::invoke_result_t<Make, decltype(*items.begin())>>;
        static_assert(std::is_trivially_destructible_v<T>);
        if (items.empty()) {
            return std::span<T>{};
        }
        auto* const first = static_cast<T*>(do_allocate(items.size() * sizeof(T), alignof(T)));
        for (T* next = first; const auto& one : items) {
            ::new (next++) T(std::invoke(make_one, one));
        }
        return std::span{first, items.size()};
    }

private:
    void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
        constexpr std::size_t usual_block = 16384;
        bytes = round_up(bytes, alignof(std::max_align_t));
        for (; block_ < blocks_.size() && used_ + bytes > blocks_[block_].size(); ++block_) {
            used_ = 0;
        }
        if (block_ == blocks_.size()) {
            blocks_.emplace_back(std::max(bytes, usual_block));
        }
        used_ += bytes;
        return &blocks_[block_][used_ - bytes];
    }
    void do_deallocate(void* /*object*/, std::size_t /*bytes*/,
                       std::size_t /*alignment*/) override {}
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    std::vector<std::vector<std::byte>> blocks_;
    std::size_t block_ = 0; ///< The one that is being filled.
    std::size_t used_ = 0;
};

} // namespace kiln::detail
