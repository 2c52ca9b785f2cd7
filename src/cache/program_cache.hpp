// From a shape to its compiled program, once for each context.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "codegen/generator.hpp"
#include "codegen/library.hpp"
#include "runtime/context.hpp"
#include "runtime/program.hpp"

namespace kiln::detail::cache {

struct compiled {
    /// Its address is the program's identity, which the counters keep past the context's life.
    std::shared_ptr<const codegen::program_text> text;
    std::shared_ptr<runtime::program> binary;
    std::vector<runtime::kernel*> kernels; ///< In the order of `text->entries`.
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
    explicit program_cache(runtime::context& owner) noexcept : owner_{owner} {}

    /// The program for `code`. If threads ask for a new one together, one compiles and the others
    /// wait. A hit allocates nothing.
    compiled_ptr get(const ir::formula& code);
    compiled_ptr get(const codegen::library_key& key);
    compiled_ptr get(const program_writer& writer);

private:
    struct entry {
        std::variant<ir::formula, codegen::library_key, std::string> key;
        std::mutex building;
        std::atomic<bool> ready{false};
        compiled_ptr program;
    };

    template <class Stored, class Key>
    entry& find_or_add(const Key& key, std::size_t hash);
    template <class Generate>
    compiled_ptr use(entry& found, const Generate& generate);
    compiled_ptr build(codegen::program_text text);

    runtime::context& owner_;
    std::mutex mutex_;
    std::unordered_multimap<std::size_t, entry> entries_;
};

} // namespace kiln::detail::cache
