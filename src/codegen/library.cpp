#include "codegen/library.hpp"

#include <algorithm>
#include <bit>

#include <kiln/error.hpp>

#include "codegen/meta_kernel.hpp"
#include "codegen/snippets.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

std::string expand_with_includes(meta_kernel& writer, std::string_view name, dtype type) {
    constexpr std::string_view directive = "#include \"";
    const std::string own = writer.expand(snippet(name, type), {type, {}});
    std::vector<std::string> lines;
    for (std::string_view line : split(own, '\n')) {
        if (line.starts_with(directive)) {
            line.remove_prefix(directive.size());
            lines.push_back(expand_with_includes(writer, line.substr(0, line.find('"')), type));
        } else {
            lines.emplace_back(line);
        }
    }
    return join(lines, "\n");
}

std::vector<entry_point> entry_points_in(std::string_view source) {
    constexpr std::string_view opening = "kernel void ";
    std::vector<entry_point> entries;
    for (std::string_view line : split(source, '\n')) {
        if (line.starts_with(opening)) {
            line.remove_prefix(opening.size());
            entries.emplace_back().name = line.substr(0, line.find('('));
        }
    }
    return entries;
}

std::string describe(const library_key& key) {
    std::vector<dtype> types{key.types.begin(), key.types.end()};
    while (types.size() > 1 && types.back() == dtype::boolean) {
        types.pop_back();
    }
    return concat(key.name, " for ", join(types, ", "));
}

} // namespace

library_sizes sizes_for(const library_key& key, const ir::target& device) {
    // Everything in local memory grows with the group, the slots or the tile, so a device with
    // little of it halves those.
    const int divisor = device.has_little_local_memory ? 2 : 1;
    const int largest = std::min({key.largest_group, usual_group / divisor, device.max_group_size,
                                  device.max_group_extents[0]});
    const int group =
        device.cpu_form ? 1 : static_cast<int>(std::bit_floor(static_cast<unsigned>(largest)));
    // A group's turns take at most half of the local memory.
    const int widest = size_of(std::ranges::max(key.types, {}, size_of));
    const int turns = widest > 8 ? 3 : widest > 4 ? 7 : 15;
    return {.group = group,
            .unroll = turns,
            .strip = device.cpu_form ? 1024 : 1,
            .short_row = device.cpu_form ? 4096 : group * (turns + 1),
            .slots = 2048 / divisor,
            .tile_bytes = 256 / divisor};
}

program_text generate(const library_key& key, const ir::target& device) {
    program_text program;
    program.description = describe(key);
    const bool uses_double = std::ranges::any_of(key.types, needs_double);
    if (uses_double && !device.has_double) {
        fail<device_error>("this device has no float64, which is needed for ", program.description);
    }

    const library_sizes sizes = sizes_for(key, device);
    meta_kernel writer{1};
    writer.define("T1", type_name(key.types[1]));
    writer.define("T2", type_name(key.types[2]));
    writer.define("K",
                  type_name(is_complex(key.types[0]) ? key.types[0]
                                                     : integer_type(size_of(key.types[0]), false)));
    writer.define("form", device.cpu_form ? "cpu" : "gpu");
    writer.define("ranking", device.warp == 32 && sizes.group == usual_group ? "warps" : "nibbles");
    writer.define("group", concat(sizes.group));
    writer.define("unroll", concat(sizes.unroll));
    writer.define("strip", concat(sizes.strip));
    writer.define("short_row", concat(sizes.short_row));
    writer.define("slot_bits", concat(std::countr_zero(static_cast<unsigned>(sizes.slots))));
    writer.define("tile_bytes", concat(sizes.tile_bytes));
    const std::string kernels = expand_with_includes(writer, key.name, key.types[0]);

    program.source = concat("// ", program.description, '\n',
                            uses_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                            device.fast_math ? "" : "#pragma OPENCL FP_CONTRACT OFF\n", '\n',
                            writer.helpers(), kernels, '\n');
    program.entries = entry_points_in(kernels);
    return program;
}

} // namespace kiln::detail::codegen
