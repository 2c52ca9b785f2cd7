#include "support/call_site.hpp"

#include "support/text.hpp"

#ifdef KILN_BACKTRACE_HEADER

#include <span>
#include <string_view>

#include KILN_BACKTRACE_HEADER

namespace kiln::detail {

namespace {

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

backtrace_state* debug_information() {
    static backtrace_state* const only = backtrace_create_state(nullptr, 1, ignore_error, nullptr);
    return only;
}

/// Whether a file belongs to kiln, to the standard library or to Boost.Compute.
bool is_library_file(std::string_view file) {
    constexpr std::string_view own{__FILE__};
    return file.starts_with(own.substr(0, own.rfind("support/"))) ||
           file.find("include/kiln/") != std::string_view::npos ||
           file.find("include/c++/") != std::string_view::npos ||
           file.find("boost/compute/") != std::string_view::npos;
}

bool is_library_symbol(std::string_view mangled) {
    const std::size_t name = mangled.find_first_not_of("_ZNKROV");
    return name != std::string_view::npos &&
           (mangled.substr(name).starts_with("4kiln") || mangled.substr(name).starts_with("St"));
}

struct search {
    std::string found;
    bool is_in_library = false;
};

/// libbacktrace calls this for each function that was inlined at one address, the innermost first.
/// It stops at the first line that is the user's.
int take_line(void* data, std::uintptr_t /*address*/, const char* file, int line,
              const char* /*function*/) {
    search& state = *static_cast<search*>(data);
    state.is_in_library = file != nullptr && is_library_file(file);
    if (file != nullptr && !state.is_in_library) {
        state.found = concat(file, ':', line);
    }
    return state.found.empty() ? 0 : 1;
}

void take_symbol(void* data, std::uintptr_t /*address*/, const char* name, std::uintptr_t /*start*/,
                 std::uintptr_t /*size*/) {
    // A shared library that has been stripped names only what it exports.
    static_cast<search*>(data)->is_in_library = name == nullptr || is_library_symbol(name);
}

} // namespace

call_site call_site::here() noexcept {
    call_site made;
    const auto take = [](void* data, std::uintptr_t address) {
        call_site& site = *static_cast<call_site*>(data);
        site.calls_[site.count_++] = address;
        return site.count_ < site.calls_.size() ? 0 : 1;
    };
    backtrace_simple(debug_information(), 0, take, ignore_error, &made);
    return made;
}

std::string call_site::file_and_line() const {
    for (const std::uintptr_t address : std::span{calls_}.first(count_)) {
        search state;
        backtrace_pcinfo(debug_information(), address, take_line, ignore_error, &state);
        if (state.found.empty() && !state.is_in_library) {
            backtrace_syminfo(debug_information(), address, take_symbol, ignore_error, &state);
        }
        if (!state.is_in_library) {
            return state.found;
        }
    }
    return {};
}

} // namespace kiln::detail

#else

kiln::detail::call_site kiln::detail::call_site::here() noexcept { return {}; }

std::string kiln::detail::call_site::file_and_line() const { return {}; }

#endif

std::string kiln::detail::call_site::as_note() const {
    const std::string place = file_and_line();
    return place.empty() ? "" : concat("\n  at ", place);
}
