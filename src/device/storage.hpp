// A block of device memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <kiln/detail/operand.hpp>

#include "device/handles.hpp"

namespace kiln::detail {

namespace runtime {
class context;
class command_queue;
struct failure;
struct index_check;
using check_ptr = std::shared_ptr<index_check>;

/// A command's place in the order of one OpenCL queue. Positions count from 1.
struct stamp {
    command_queue* where = nullptr;
    std::uint64_t position = 0;
};

/// Some bytes of a storage as the host has read them, which are right until the next write.
struct host_page {
    static constexpr std::uint64_t size = 16384;

    stamp write;
    std::uint64_t offset;
    std::vector<std::byte> bytes;
};

/// What the next command on a storage has to respect. It outlasts a stay in the pool, and is
/// guarded by the scheduler's lock.
struct usage {
    stamp write;
    std::vector<stamp> reads;        ///< Since `write`: the last on each queue.
    std::shared_ptr<failure> failed; ///< Why some of its contents were never computed.
    check_ptr checks;                ///< The index checks that its contents depend on.
    std::unique_ptr<host_page> page; ///< Around the last element that the host has read.
    void* address = nullptr; ///< Of its buffer, if the device keeps those and it has been mapped.
    int mappings = 0;
    std::atomic<bool> is_mapped_for_writing{false}; ///< It can be read without the lock.
    bool is_shared = false; ///< Foreign code may use it at any time, on the shared queue.
    bool is_status = false; ///< A record of kiln's own, which no failure spoils.
};
} // namespace runtime

class storage {
public:
    std::atomic<int> references{0};
    std::shared_ptr<runtime::context> owner; ///< Null while the pool keeps it.
    _cl_mem* buffer = nullptr;
    std::uint64_t capacity = 0;
    std::uint64_t size = 0; ///< The bytes that were asked for.
    /// Unique in its context, whereas a driver reuses a released buffer's handle.
    std::uint64_t serial = 0;
    storage* next_spare = nullptr;
    bool is_adopted = false; ///< Its buffer was made by foreign code.
    bool is_shard = false;   ///< It holds this rank's rows of a sharded array.
    /// A pending list has handed it out, and has no write to it yet.
    mutable std::atomic<bool> is_blank{false};
    mutable runtime::usage usage;
    /// How many runs that wait in batches use it, and how many of them write it.
    std::atomic<int> pending_uses{0};
    std::atomic<int> pending_writes{0};

    // Who depends on its contents. The graph lock guards the two lists.
    node* readers = nullptr;          ///< The loads of live expressions.
    std::atomic<int> reader_count{0}; ///< It can be read without the lock.
    view_state* views = nullptr;      ///< One of the ring of arrays and views that refer to it.
    std::atomic<int> pins{0};         ///< With any, its array cannot move to other storage.
    /// Whether several threads may be using it, which also keeps its array from moving.
    std::atomic<bool> has_several_threads{false};
};

using storage_ptr = handle<storage>;

/// Another owner of `memory`.
inline storage_ptr share(const storage& memory) noexcept {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only the count changes.
    return storage_ptr::share(const_cast<storage*>(&memory));
}

/// An owner that reaches the storage itself, as a graph does, rather than through its array.
class pinned_storage {
public:
    explicit pinned_storage(storage_ptr memory) noexcept : memory_{std::move(memory)} {
        if (memory_) {
            ++memory_->pins;
        }
    }
    pinned_storage(const pinned_storage& other) noexcept : pinned_storage{other.memory_} {}
    pinned_storage& operator=(const pinned_storage&) = delete;
    ~pinned_storage() {
        if (memory_) {
            --memory_->pins;
        }
    }

    [[nodiscard]] const storage_ptr& get() const noexcept { return memory_; }

private:
    storage_ptr memory_;
};

} // namespace kiln::detail
