// Built programs and their kernels.
#pragma once

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "device/launch_history.hpp"
#include "device/storage.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::runtime {

/// The value of one kernel argument.
struct argument {
    /// Null stands for a buffer that the kernel neither uses nor compares with null.
    static argument buffer(const storage* memory,
                           ir::storage_use use = ir::storage_use::update) noexcept {
        return {{memory != nullptr ? memory->serial : 0}, 0, use, false, false, memory};
    }

    /// A buffer that the command does not write.
    static argument input(const storage* memory) noexcept {
        return buffer(memory, ir::storage_use::read);
    }

    /// A buffer of which the command writes `size` bytes, and reads none.
    static argument output(const storage* memory, std::uint64_t size) noexcept {
        return buffer(memory, size == memory->size ? ir::storage_use::write_all
                                                   : ir::storage_use::write_part);
    }

    template <class T>
    static argument value(const T& contents, std::size_t size = sizeof(T)) noexcept {
        argument result;
        std::memcpy(result.bytes.data(), &contents, sizeof contents);
        result.size = static_cast<std::uint32_t>(size);
        return result;
    }

    /// `size` bytes of local memory for each work-group.
    static argument local(std::uint32_t size) noexcept { return {.size = size, .is_local = true}; }

    /// This and the next argument of a launch become the log of faults and the number of a check,
    /// as device/index_checks.hpp describes.
    static argument fault_log() noexcept { return {.size = 0, .is_fault_log = true}; }

    [[nodiscard]] bool reads() const noexcept { return use <= ir::storage_use::update; }
    [[nodiscard]] bool writes() const noexcept { return use != ir::storage_use::read; }

    /// Whether a kernel gets the same value from both.
    friend bool operator==(const argument& first, const argument& second) noexcept {
        return first.bytes[0] == second.bytes[0] && first.bytes[1] == second.bytes[1] &&
               first.size == second.size;
    }

    std::array<std::uint64_t, 2> bytes{};
    std::uint32_t size = UINT32_MAX; ///< 0 for a buffer. The default equals no real argument.
    ir::storage_use use = ir::storage_use::read;
    bool is_local = false;
    bool is_fault_log = false;
    const storage* memory = nullptr;
    node* live = nullptr; ///< Borrowed: the scalar that a graph refreshes this value from.
};

class first_launch;
class program;
struct work_range;

/// Hears of the first launch of each variant of a program's kernels, under the queue's lock.
class launch_observer {
public:
    launch_observer() = default;
    launch_observer(const launch_observer&) = delete;
    launch_observer& operator=(const launch_observer&) = delete;
    virtual ~launch_observer() = default;

    /// Whether it needs no `first_launch` of this variant.
    [[nodiscard]] virtual bool knows(const std::string& variant) const = 0;
    virtual void launched(const program& owner, first_launch launch) = 0;
};

/// An entry point. It remembers its arguments, so that a launch sets only those that changed.
class kernel {
public:
    kernel(const program& owner, _cl_kernel* handle, int group_limit, std::size_t argument_count)
        : owner_{&owner}, handle_{handle}, group_limit_{group_limit}, bound_(argument_count) {}

    [[nodiscard]] const program& owner() const noexcept { return *owner_; }

    /// `placeholder` takes the place of each null buffer. Not thread-safe: the queue calls it under
    /// its lock.
    _cl_kernel* bind(std::span<const argument> arguments, _cl_mem* placeholder);

    /// To be called after each launch, under the same lock as `bind`.
    void note_launch(_cl_command_queue* queue, const work_range& range) {
        if (observer_ != nullptr) {
            note_variant(queue, range);
        }
    }

    /// The largest work-group that it can run in.
    [[nodiscard]] int group_limit() const noexcept { return group_limit_; }

    launch_history history;

private:
    friend class program;

    void note_variant(_cl_command_queue* queue, const work_range& range);

    const program* owner_;
    _cl_kernel* handle_;
    int group_limit_;
    std::vector<argument> bound_;
    launch_observer* observer_ = nullptr;
    std::vector<std::array<std::size_t, 4>> variants_;
};

/// Lives in a `shared_ptr`, so that a stored command can keep it.
class program : public std::enable_shared_from_this<program> {
public:
    /// Compiles `source`. Throws `build_error` if the compiler rejects it.
    program(_cl_context* context, const device& target, const std::string& source,
            const std::string& options);
    /// Loads what `binary()` gave, which must be intact. Throws `device_error` if it is refused.
    program(_cl_context* context, const device& target, std::span<const std::byte> binary,
            const std::string& options);
    program(const program&) = delete;
    program& operator=(const program&) = delete;
    ~program();

    [[nodiscard]] _cl_program* handle() const noexcept;

    /// The kernel is valid while the program lives.
    kernel& make_kernel(const std::string& name);

    /// The largest work-group that all the kernels made so far can run in.
    [[nodiscard]] int group_limit() const noexcept { return group_limit_; }

    /// Attaches `observer` to the kernels made so far. None may have been launched.
    void observe(std::shared_ptr<launch_observer> observer);

    /// The driver's compiled form; empty if it has none. PoCL compiles more to give it.
    [[nodiscard]] std::string binary() const;

private:
    struct objects;
    std::unique_ptr<objects> objects_;
    int group_limit_ = INT_MAX;
};

/// The compiler options for `target`. A `register_limit` of 0 sets none.
std::string build_options(const device& target, int register_limit);

} // namespace kiln::detail::runtime
