#include "codegen/parameters.hpp"

#include "codegen/meta_kernel.hpp"
#include "codegen/values.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

void add_value_parameters(std::vector<parameter>& list, const ir::formula& code,
                          const value_names& names,
                          const std::function<void(int, const std::string&)>& add_strides) {
    std::vector<parameter> scalars;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const ir::instruction& operation = code.instructions[i];
        const std::string type = type_name(operation.type);
        if (operation.code == op::scalar) {
            scalars.push_back({role::scalar, operation.slot, type, names[i]});
        }
        if (!operation.has_layout()) {
            continue;
        }
        if (operation.code != op::position) {
            const bool is_read = operation.code == op::load || operation.code == op::result;
            list.push_back({role::memory, operation.slot,
                            concat(is_read ? "global const " : "global ", type, '*'), names[i]});
        }
        list.push_back({role::offset, operation.slot, "long", names[i] + "_offset"});
        add_strides(operation.slot, names[i]);
    }
    const std::vector<parameter> buffers = buffer_parameters(code, names);
    list.insert(list.end(), buffers.begin(), buffers.end());
    list.insert(list.end(), scalars.begin(), scalars.end());
}

void define_entry(meta_kernel& writer, const entry_point& entry) {
    constexpr std::size_t longest_line = 96;
    std::vector<std::string> lines;
    role previous = role::count;
    std::vector<std::string> arguments;
    for (const parameter& one : entry.parameters) {
        arguments.push_back(one.name);
        const std::string text = concat(one.type, ' ', one.name);
        const bool starts_value = one.what == role::memory || one.what == role::scalar ||
                                  one.what == role::buffer || one.what == role::faults ||
                                  (one.what == role::offset && previous != role::memory);
        if (lines.empty() || starts_value || lines.back().size() + text.size() + 3 > longest_line) {
            lines.push_back(text);
        } else {
            lines.back() += ", " + text;
        }
        previous = one.what;
    }
    writer.define("entry", entry.name);
    writer.define("parameters", join(lines, ",\n"));
    writer.define("continued_parameters", join(lines, ", \\\n"));
    writer.define("arguments", join(arguments, ", "));
}

} // namespace kiln::detail::codegen
