// A profiler's samples as totals, as a table and as a trace.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/profiler.hpp>

#include "device/timeline.hpp"

namespace kiln::detail::io {

std::vector<profile_row> rows_of(std::span<const runtime::sample> samples);

std::string table_of(std::span<const profile_row> rows, std::span<const runtime::sample> samples);

/// In the Trace Event Format, with times counted from `origin`.
std::string trace_of(std::span<const runtime::sample> samples, std::string_view device,
                     std::int64_t origin);

} // namespace kiln::detail::io
