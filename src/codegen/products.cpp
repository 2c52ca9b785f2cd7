#include "codegen/products.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/parameters.hpp"
#include "codegen/snippets.hpp"
#include "codegen/values.hpp"
#include "ir/extract.hpp"
#include "ir/product.hpp"
#include "ir/reduction.hpp"
#include "support/c_text.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

using method = ir::product_blocking::method;

class product_writer {
public:
    product_writer(const ir::formula& code, const value_names& names, const ir::target& device)
        : code_{code}, names_{names}, parts_{ir::find_product(code).value_or(ir::product_parts{})},
          sizes_{ir::product_blocking_for(code, parts_, device)}, summed_{at(parts_.sum).type},
          staged_{at(sizes_.factors[0]).type} {}

    std::string write(program_text& program) {
        program.sizes.reduction.register_limit = sizes_.register_limit;
        std::vector<std::string> parts{write_factor(0), write_factor(1), write_finish()};
        std::erase(parts, "");
        define_program_words();
        parts.push_back(
            writer_.expand("typedef $T staged;\ntypedef @pack staged_pack;", {staged_, {}}));
        parts.push_back(write_arithmetic());
        parts.push_back(writer_.expand(own_snippet("helpers"), {staged_, {}}));
        parts.push_back(write_tiles(program, ir::entry::product, "product", sizes_.narrow));
        if (sizes_.wide) {
            parts.push_back(
                write_tiles(program, ir::entry::wide_product, "wide_product", *sizes_.wide));
        }
        add_entry(program, ir::entry::add_parts, "add_parts");
        parts.push_back(expand("add_parts"));
        return concat(writer_.helpers(), join(parts, "\n\n"), '\n');
    }

private:
    [[nodiscard]] const ir::instruction& at(int position) const {
        return code_.instructions[position];
    }

    std::string expand(const char* name) { return writer_.expand(snippet(name, dtype::boolean)); }

    /// The snippet of multiply.cl for this program's method.
    [[nodiscard]] std::string_view own_snippet(const char* part) const {
        static constexpr std::array prefixes{"scalars_", "doubles_", "halves_"};
        return snippet(concat(prefixes[static_cast<std::size_t>(sizes_.multiplies)], part),
                       summed_);
    }

    /// The operands among `positions`, or only those with `role` if it is given.
    [[nodiscard]] std::vector<bindings> items(const std::vector<int>& positions,
                                              std::optional<op> role = {}) const {
        std::vector<bindings> found;
        for (const int position : positions) {
            if (const ir::instruction& one = at(position);
                one.has_layout() && one.code == role.value_or(one.code)) {
                found.push_back(
                    {one.type, {{"name", names_[position]}, {"slot", concat(one.slot)}}});
            }
        }
        return found;
    }

    /// The definition of the function for a factor; empty if that is a plain load.
    std::string write_factor(int side) {
        const int root = sizes_.factors[side];
        cones_[side] = ir::cone_of(code_, {root});
        if (at(root).code == op::load) {
            return {};
        }
        ir::formula own = code_;
        value_names own_names = names_;
        own.instructions.push_back({op::store, staged_, 0, 0, {root}});
        own_names.emplace_back("factor");
        const compute_function made = write_cone(own, own_names, {static_cast<int>(names_.size())},
                                                 writer_, side == 0 ? "compute_x" : "compute_y");
        calls_[side] = made.call;
        return made.definition;
    }

    /// The definition of the function that computes the stores from a finished sum.
    std::string write_finish() {
        std::vector<int> stores;
        ir::formula own = code_;
        for (int position = 0; position < std::ssize(names_); ++position) {
            op& code = own.instructions[position].code;
            code = code == op::result ? op::load : code;
            if (code == op::store) {
                stores.push_back(position);
            }
        }
        const std::vector<int> cone = ir::cone_of(own, stores);
        writer_.define_list("finish_loads", items(cone, op::load));
        writer_.define_list("finish_positions", items(cone, op::position));
        writer_.define_list("results", items(cone, op::result));
        writer_.define_list("stores", items(stores));
        writer_.define_list("sums", items({parts_.sum}));
        const compute_function made = write_cone(own, names_, stores, writer_, "compute");
        writer_.define("finish", made.call);
        return made.definition;
    }

    void define_program_words() {
        std::vector<int> all(names_.size());
        std::iota(all.begin(), all.end(), 0);
        writer_.define_list("all_operands", items(all));
        writer_.define("operand_count", concat(items(all).size()));
        writer_.define("items_across", concat(sizes_.items_across));
        writer_.define("group", concat(sizes_.items_across * sizes_.items_across));
        const char* const fetch = sizes_.copies_slabs ? "copy_operand" : "load_operand";
        writer_.define("fetch_operand", std::string{snippet(fetch, staged_)});
        const bool has_halves = sizes_.multiplies == method::halves;
        writer_.define_condition("if_halves", has_halves);
        writer_.define("slab_alignment", has_halves ? "1024" : "64");
        // `$pack_bits` follows `$pack`, so that is 4 while the type of a quad is looked up.
        writer_.define("pack", "4");
        writer_.define("quad_bits", writer_.expand("$pack_bits", {summed_, {}}));
        writer_.define("pack", concat(sizes_.pack));
        // NVIDIA's compiler ignores the limit on registers in a kernel that names its group's size.
        writer_.define_condition("if_unlimited", sizes_.register_limit == 0);
        writer_.require("whole_group");
        writer_.require("unrolled");
        writer_.require("length_of_pack");
    }

    std::string write_arithmetic() {
        const auto spelled = [&](op code) {
            return writer_.expand(spelling_of(code, summed_), {summed_, {{"0", "x"}, {"1", "y"}}});
        };
        writer_.define("times", is_inexact(summed_) ? "" : spelled(op::multiply));
        writer_.define("multiply_add", std::string{snippet("multiply_add", summed_)});
        return writer_.expand(snippet("add_sums", summed_),
                              {summed_, {{"plus", spelled(at(parts_.sum).code)}}});
    }

    void define_factor(int side, int length, int step, int start) {
        const char* const letter = side == 0 ? "x" : "y";
        writer_.define("f", letter);
        writer_.define("side", concat(length));
        writer_.define("start", concat(start));
        writer_.define("along", side == 0 ? ".y" : ".x");
        writer_.define("extent", side == 0 ? "rows" : "columns");
        writer_.define("first", side == 0 ? "first_row" : "first_column");
        writer_.define("packs", concat(length * step / sizes_.pack / sizes_.items_across /
                                       sizes_.items_across));
        writer_.define("compute", calls_[side]);
        writer_.define_list("loads", items(cones_[side]));
        writer_.define(concat("open_", letter), expand("open_factor"));
        writer_.define(concat("fetch_", letter), expand("fetch_factor"));
        writer_.define(concat("stage_", letter), expand(sizes_.copies_slabs    ? "stage_copied"
                                                        : calls_[side].empty() ? "stage_loaded"
                                                                               : "stage_computed"));
    }

    /// For an `asm` that takes a list of `count` sums, and then two more operands.
    void define_asm_operands(int count) {
        std::vector<std::string> places;
        std::vector<std::string> sums;
        for (int i = 0; i < count; ++i) {
            places.push_back(concat('%', i));
            sums.push_back(concat("\"+f\"(sums[", i, "])"));
        }
        writer_.define("asm_places",
                       concat('{', join(places, ", "), "}, %", count, ", %", count + 1));
        writer_.define("asm_sums", join(sums, ", "));
    }

    std::string write_tiles(program_text& program, ir::entry kind, const char* name,
                            const ir::product_blocking::tile& tile) {
        const auto room_for = [&](int side) {
            return sizes_.multiplies == method::scalars   ? tile.step * (side + 4)
                   : sizes_.multiplies == method::doubles ? side * (tile.step + 4)
                                                          : side * tile.step;
        };
        const int y_start = room_for(tile.rows);
        const int slab_size = y_start + room_for(tile.columns);
        const int rows_that_fit =
            2 * slab_size * size_of(staged_) / size_of(summed_) / tile.columns;
        writer_.define("slab_size", concat(slab_size));
        writer_.define("step", concat(tile.step));
        writer_.define("stretch", concat(sizes_.multiplies == method::doubles ? 8 : tile.step));
        define_asm_operands(tile.columns / 2);
        define_factor(0, tile.rows, tile.step, 0);
        define_factor(1, tile.columns, tile.step, y_start);
        writer_.define("tile_rows", concat(tile.rows));
        writer_.define("tile_columns", concat(tile.columns));
        writer_.define("y_start", concat(y_start));
        writer_.define(
            "band_rows",
            concat(std::bit_floor(static_cast<unsigned>(std::min(rows_that_fit, tile.rows)))));
        writer_.define("blocks_down", concat(tile.rows / 32));
        writer_.define("blocks_across", concat(tile.columns / 32));
        writer_.define("start_sums", std::string{own_snippet("start")});
        writer_.define("multiply_slabs", std::string{own_snippet("multiply")});
        writer_.define("put_sums", std::string{own_snippet("put")});
        add_entry(program, kind, name);
        return expand("product");
    }

    void add_entry(program_text& program, ir::entry kind, const char* name) {
        constexpr std::string_view shared =
            " active outputs reduced_table_axes kept_table_axes length "
            "length_each length_parts rows ";
        std::vector<parameter> list;
        for (int slot = 0; slot < std::ssize(ir::setting_table); ++slot) {
            const ir::setting_info& setting = ir::setting_table[slot];
            if (setting.form == ir::setting_info::used_by::product ||
                is_among(setting.name, shared)) {
                list.push_back({role::setting, slot, setting.type, setting.name});
            }
        }
        list.push_back({role::table, 0, "global const long*", "table"});
        list.push_back({role::partials, 0, "global uchar*", "partials"});
        add_value_parameters(list, code_, names_, [&](int slot, const std::string& operand) {
            list.push_back({role::stride, slot, "long2", operand + "_stride"});
            list.push_back({role::outer_stride, slot, "long2", operand + "_outer"});
        });
        define_entry(writer_,
                     program.entries.emplace_back(entry_point{kind, name, std::move(list)}));
    }

    const ir::formula& code_;
    const value_names& names_;
    ir::product_parts parts_;
    ir::product_blocking sizes_;
    dtype summed_;
    dtype staged_;
    meta_kernel writer_{1};
    std::array<std::vector<int>, 2> cones_; ///< Of each factor.
    std::array<std::string, 2> calls_;      ///< Of each factor's function, if it has one.
};

} // namespace

std::string write_product(program_text& program, const ir::formula& code, const value_names& names,
                          const ir::target& device) {
    return product_writer{code, names, device}.write(program);
}

} // namespace kiln::detail::codegen
