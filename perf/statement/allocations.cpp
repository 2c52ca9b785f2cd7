#include "statement/allocations.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

std::size_t& calls() noexcept {
    thread_local std::size_t count = 0;
    return count;
}

} // namespace

std::size_t perf::allocation_count() noexcept { return calls(); }

// The array and nothrow forms call these.
void* operator new(std::size_t bytes) {
    ++calls();
    if (void* const memory = std::malloc(std::max<std::size_t>(bytes, 1))) {
        return memory;
    }
    throw std::bad_alloc{};
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
