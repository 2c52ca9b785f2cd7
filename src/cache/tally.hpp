// What the cache and the launcher report to this thread's counters and guards.
#pragma once

#include <memory>

#include "codegen/generator.hpp"

namespace kiln::detail::cache {

void count_use(const std::shared_ptr<const codegen::program_text>& program);
void count_compile() noexcept;
void count_launch() noexcept;

/// Throws `unexpected_compile` inside a `forbid_compiles`.
void check_compile_allowed(const codegen::program_text& program);

} // namespace kiln::detail::cache
