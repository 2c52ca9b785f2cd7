#include "codegen/lanes.hpp"

#include <vector>

#include "codegen/meta_kernel.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

std::string vector_head(const std::string& name, dtype result, std::span<const dtype> parameters,
                        int width) {
    std::vector<std::string> list;
    for (const dtype type : parameters) {
        list.push_back(concat(type_name(working_type(type), width), " x", list.size()));
    }
    return concat(type_name(working_type(result), width), ' ', name, '(', join(list, ", "), ")\n");
}

std::string lane_of(std::size_t number) { return concat('x', number, "_lanes.each[lane]"); }

std::string lane_by_lane(const std::string& value, dtype result, std::span<const dtype> parameters,
                         int width) {
    const auto lanes_of = [&](dtype type) {
        return concat("union { ", type_name(working_type(type), width), " all; ",
                      type_name(working_type(type)), " each[", width, "]; } ");
    };
    std::string body;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        body += concat("    const ", lanes_of(parameters[i]), 'x', i, "_lanes = {x", i, "};\n");
    }
    return concat(body, "    ", lanes_of(result), "result;\n    for (int lane = 0; lane < ", width,
                  "; ++lane) {\n        result.each[lane] = ", value,
                  ";\n    }\n    return result.all;\n");
}

} // namespace kiln::detail::codegen
