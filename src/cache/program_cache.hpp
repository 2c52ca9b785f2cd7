// From a shape to its compiled program, once for each context.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "codegen/generator.hpp"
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

private:
    struct entry {
        ir::formula key;
        std::mutex building;
        std::atomic<bool> ready{false};
        compiled program;
    };

    entry& find_or_add(const ir::formula& code);
    void build(entry& missing);

    runtime::context& owner_;
    std::mutex mutex_;
    std::unordered_multimap<std::size_t, entry> entries_;
};

} // namespace kiln::detail::cache
