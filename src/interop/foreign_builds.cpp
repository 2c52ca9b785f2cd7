// The text and the builds of Boost.Compute's own programs.
#include <kiln/detail/foreign.hpp>

#include <bit>
#include <mutex>
#include <string>
#include <unordered_map>

#include <kiln/error.hpp>

#include "cache/foreign.hpp"
#include "device/opencl.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// A released program stays here until another build gets its address.
struct watched_programs {
    std::mutex mutex;
    std::unordered_map<cl_program, cache::foreign_program> records;
};

/// It is never destroyed, since the destructors of static objects may still build programs.
watched_programs& watched() {
    static auto& only = *new watched_programs;
    return only;
}

/// Empty for a program that was made from a binary, or is invalid.
std::string source_of(cl_program program) {
    std::size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
    std::string source(size + 1, '\0');
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
    source.resize(source.find('\0'));
    return source;
}

std::string_view first_kernel_in(std::string_view source) {
    constexpr std::string_view opening = "kernel void ";
    const std::size_t start = source.find(opening);
    if (start == std::string_view::npos) {
        return "program";
    }
    source.remove_prefix(start + opening.size());
    return source.substr(0, source.find_first_of("( \n"));
}

} // namespace

std::string new_parameter(std::string_view kernel, std::string_view source, std::string_view tag) {
    if (kernel.empty()) {
        fail<value_error>("argument: a boost::compute::function is only text, and cannot hold the "
                          "argument of a lambda; pass the lambda itself, or use a closure");
    }
    // The prefix keeps a tag apart from the variables of Boost.Compute's kernels.
    std::string name = concat("arg_", tag);
    for (int number = 2; source.find(name) != std::string_view::npos; ++number) {
        name = concat("arg_", tag, '_', number);
    }
    return name;
}

void watch_build(_cl_program* program, bool names_devices, const char* options, block build) {
    cache::foreign_program record;
    // kiln and VkFFT name their device, and are counted already. Boost.Compute names none.
    if (names_devices) {
        build();
    } else {
        const std::string source = source_of(program);
        const std::string_view name = first_kernel_in(source);
        cl_context owner = nullptr;
        clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &owner, nullptr);
        const std::string identity = concat("boost_", name, ' ', std::bit_cast<std::size_t>(owner),
                                            ' ', options != nullptr ? options : "", '\n', source);
        record = cache::compile_foreign(concat("Boost.Compute's ", name), build,
                                        {source.empty() ? "" : identity, source});
    }
    const std::lock_guard lock{watched().mutex};
    if (record) {
        watched().records.insert_or_assign(program, std::move(record));
    } else {
        watched().records.erase(program);
    }
}

void watch_use(_cl_program* program) {
    if (cache::is_counting()) {
        const std::lock_guard lock{watched().mutex};
        if (const auto found = watched().records.find(program); found != watched().records.end()) {
            cache::count_use(found->second);
        }
    }
}

} // namespace kiln::detail
