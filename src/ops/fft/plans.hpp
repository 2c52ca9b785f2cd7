// Each context's recent VkFFT plans, and running one as a command.
#pragma once

#include <memory>

#include "cache/foreign.hpp"
#include "ops/fft/vkfft.hpp"
#include "plan/context_state.hpp"

namespace kiln::detail::fourier {

/// A context forgets the plan that it used longest ago, once it has more than this many.
inline constexpr std::size_t most_plans = 64;

using plan_ptr = std::shared_ptr<const vkfft::plan>;

/// Compiles the plan if the context does not have it. Null if `wanted` is a real transform of a
/// length that VkFFT can take only as a complex one.
plan_ptr plan_for(const char* operation, context_state& context, const vkfft::problem& wanted);

/// Enqueues `plan`, with scratch memory from the pool.
void submit(const char* operation, const plan_ptr& plan, const storage& source,
            const storage& target);

} // namespace kiln::detail::fourier
