// From a formula or another key to its program, which each context compiles once.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/generator.hpp"
#include "codegen/library.hpp"
#include "device/context.hpp"
#include "device/program.hpp"

namespace kiln::detail::cache {

struct shape_record;

struct compiled {
    std::shared_ptr<const codegen::program_text> text;
    std::shared_ptr<runtime::program> binary;
    std::vector<runtime::kernel*> kernels;      ///< In the order of `text->entries`.
    std::shared_ptr<const shape_record> record; ///< Counters may keep it after the program dies.
    mutable std::atomic<std::uint64_t> last_use{0};
};

using compiled_ptr = std::shared_ptr<const compiled>;

/// Writes a program that is neither one formula nor one of the library's.
class program_writer {
public:
    program_writer() = default;
    program_writer(const program_writer&) = delete;
    program_writer& operator=(const program_writer&) = delete;
    virtual ~program_writer() = default;

    /// Bytes that are equal only for equal programs. They start with the name of the kind.
    [[nodiscard]] virtual std::string_view key() const = 0;
    [[nodiscard]] virtual codegen::program_text write(const ir::target& device) const = 0;
};

class program_cache {
public:
    static constexpr std::size_t default_capacity = 4096;

    /// Past `capacity` programs, it forgets the one that was used longest ago. It reads its other
    /// settings from the environment.
    explicit program_cache(runtime::context& owner, std::size_t capacity = default_capacity);
    program_cache(const program_cache&) = delete;
    program_cache& operator=(const program_cache&) = delete;
    ~program_cache();

    /// The program for `code`. If threads ask for a new one together, one compiles and the others
    /// wait. A hit allocates nothing.
    compiled_ptr get(const ir::formula& code);
    compiled_ptr get(const codegen::library_key& key);
    compiled_ptr get(const program_writer& writer);

    /// Builds another library's source, or loads it from disk. The cache does not keep it.
    std::shared_ptr<runtime::program> build_foreign(const std::string& description,
                                                    const char* source, bool& is_from_source);
    /// Saves programs from `build_foreign` to disk. Call it after letting go of them.
    void save_evicted() noexcept;

    /// Counts a use of a program that an earlier `get` gave.
    void reuse(const compiled& program);

    /// Writes to disk the programs that had to be launched first. It waits for their launches only
    /// if `is_last` says that there will be no other chance.
    void save(bool is_last) noexcept;

private:
    class state;
    std::unique_ptr<state> state_;
};

} // namespace kiln::detail::cache
