// kiln's version. The build reads the three numbers from this file.
#pragma once

#include <string_view>

/// The first number of the version. Code that works with one version works with every later one of
/// the same major number.
#define KILN_VERSION_MAJOR 2
/// The second number of the version.
#define KILN_VERSION_MINOR 0
/// The third number of the version.
#define KILN_VERSION_PATCH 0

/// The version as one number, for `#if`: 1.2.3 is 10203.
#define KILN_VERSION (KILN_VERSION_MAJOR * 10000 + KILN_VERSION_MINOR * 100 + KILN_VERSION_PATCH)

#define KILN_DETAIL_QUOTE(text) #text
#define KILN_DETAIL_DIGITS(number) KILN_DETAIL_QUOTE(number)

/// NumPy-style arrays on any OpenCL device.
namespace kiln {

/// The version of these headers, as in "1.2.3".
// clang-format off
inline constexpr std::string_view version = KILN_DETAIL_DIGITS(KILN_VERSION_MAJOR) "."
                                            KILN_DETAIL_DIGITS(KILN_VERSION_MINOR) "."
                                            KILN_DETAIL_DIGITS(KILN_VERSION_PATCH);
// clang-format on

} // namespace kiln

#undef KILN_DETAIL_DIGITS
#undef KILN_DETAIL_QUOTE
