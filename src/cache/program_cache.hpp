// From a shape to its compiled program, once for each context.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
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
    std::optional<runtime::program> binary;
    std::vector<runtime::kernel> kernels; ///< In the order of `text->entries`.
};

class program_cache {
public:
    explicit program_cache(runtime::context& owner) noexcept : owner_{owner} {}

    /// The program for `code`, which stays valid while the cache lives. If threads ask for a new
    /// one together, one compiles and the others wait. A hit allocates nothing.
    compiled& get(const ir::formula& code);
    /// The same for one of the library's own programs.
    compiled& get(const codegen::library_key& key);

private:
    struct entry {
        std::variant<ir::formula, codegen::library_key> key;
        std::mutex building;
        std::atomic<bool> ready{false};
        compiled program;
    };

    template <class Key>
    entry& find_or_add(const Key& key, std::size_t hash);
    compiled& use(entry& found);
    void build(entry& missing);

    runtime::context& owner_;
    std::mutex mutex_;
    std::unordered_multimap<std::size_t, entry> entries_;
};

} // namespace kiln::detail::cache
