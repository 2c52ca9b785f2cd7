#include "codegen/reductions.hpp"

#include <algorithm>

#include "codegen/parameters.hpp"
#include "codegen/reducers.hpp"
#include "codegen/snippets.hpp"
#include "codegen/values.hpp"
#include "ir/reduction.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

class reduction_writer {
public:
    reduction_writer(const ir::formula& code, const value_names& names, const ir::blocking& sizes,
                     const ir::target& device)
        : code_{code}, names_{names}, sizes_{sizes}, device_{device}, cpu_form_{device.cpu_form},
          writer_{cpu_form_ ? sizes.vector : 1, device.prefetches} {
        sinks_.find(code);
        for (int position = 0; position < std::ssize(names); ++position) {
            if (at(position).has_layout()) {
                operands_.push_back(position);
            }
        }
    }

    std::string write(std::vector<entry_point>& entries) {
        std::vector<std::string> arithmetic;
        for (int pass = 0; sinks_.in_pass(pass) != 0; ++pass) {
            const compute_function compute = write_pass_function(pass);
            calls_.push_back(compute.call);
            arithmetic.push_back(compute.definition + "\n\n");
        }
        const std::size_t arithmetic_helpers = writer_.helpers().size();
        define_program_words();
        std::vector<std::string> parts;
        for (const bindings& reduction : reductions_in(sinks_.all())) {
            parts.push_back(write_reducer(at(std::stoi(reduction.words.at("position"))).code,
                                          reduction.type, reduction.words.at("name"), writer_,
                                          device_, false));
        }

        const auto add_entry = [&](ir::entry kind, const char* name, int turns) {
            parts.push_back(write_kernel(
                entries.emplace_back(entry_point{kind, name, parameters(kind)}), turns));
        };
        if (cpu_form_) {
            add_entry(ir::entry::reduce_tiles, "reduce_tiles", 1);
        } else {
            add_entry(ir::entry::reduce, "reduce", sizes_.reduction.unroll);
            add_entry(ir::entry::across, "across", sizes_.reduction.unroll);
            if (sizes_.reduction.held_unroll > 0) {
                add_entry(ir::entry::held, "held", sizes_.reduction.held_unroll);
            }
        }
        if (sizes_.reduction.nests) {
            parts.push_back(write_nest(entries.emplace_back(
                entry_point{ir::entry::nest, "nest", parameters(ir::entry::nest)})));
        }
        const std::string_view helpers = writer_.helpers();
        return concat(helpers.substr(0, arithmetic_helpers), join(arithmetic, ""),
                      helpers.substr(arithmetic_helpers), join(parts, "\n\n"), '\n');
    }

private:
    [[nodiscard]] const ir::instruction& at(int position) const {
        return code_.instructions[position];
    }

    /// The reductions that carry a number or an exponent beside their value.
    [[nodiscard]] ir::sink_set paired() const {
        ir::sink_set found = 0;
        for (int number = 0; number < sinks_.size(); ++number) {
            const ir::instruction& one = at(sinks_[number].instruction);
            found |= ir::is_numbered(one.code) || ir::is_scaled(one) ? 1U << number : 0U;
        }
        return found;
    }

    /// The function that gives the values of one pass's sinks. It sees results as loads.
    compute_function write_pass_function(int pass) {
        std::vector<int> roots;
        for (int number = 0; number < sinks_.size(); ++number) {
            if (sinks_[number].pass == pass) {
                roots.push_back(sinks_[number].instruction);
            }
        }
        ir::formula own = code_;
        for (ir::instruction& operation : own.instructions) {
            if (is_reduction(operation.code)) {
                operation = {op::store, at(operation.inputs[0]).type, 0, 0, {operation.inputs[0]}};
            } else if (operation.code == op::result) {
                operation.code = op::load;
            }
        }
        return write_cone(own, names_, std::move(roots), writer_, concat("compute_pass", pass));
    }

    [[nodiscard]] bindings operand_item(int slot) const {
        const int position = operands_[slot];
        return {at(position).type, {{"name", names_[position]}, {"slot", concat(slot)}}};
    }

    [[nodiscard]] std::vector<bindings> operands_in(ir::operand_set chosen,
                                                    std::initializer_list<op> roles) const {
        std::vector<bindings> items;
        for (int slot = 0; slot < std::ssize(operands_); ++slot) {
            if (ir::contains(chosen, slot) &&
                std::ranges::count(roles, at(operands_[slot]).code) != 0) {
                items.push_back(operand_item(slot));
            }
        }
        return items;
    }

    /// Defines `$finishing` and `$finish`. They go before and after the total of the reduction at
    /// `position`, and turn it into the result.
    void add_finish(bindings& item, int position) const {
        const ir::instruction& reduction = at(position);
        if (reduction.code == op::prod_part) {
            item.words["finishing"] = names_[position] + "_part(";
            item.words["finish"] = concat(", ", names_[reduction.inputs[1]], ')');
            return;
        }
        const bool is_scaled = ir::is_scaled(reduction);
        item.words["finishing"] = is_scaled ? names_[position] + "_unscaled(" : "";
        item.words["finish"] = is_scaled                    ? ")"
                               : reduction.code == op::mean ? " / " + names_[reduction.inputs[1]]
                               : ir::is_numbered(reduction.code) ? ".number"
                                                                 : "";
    }

    [[nodiscard]] bindings sink_item(int number) const {
        const ir::sink& one = sinks_[number];
        const ir::instruction& operation = at(one.instruction);
        const std::string& name = names_[one.instruction];
        const std::string& numbers = names_[operation.inputs[1]];
        const bool numbered = ir::is_numbered(operation.code);
        bindings item{
            at(operation.inputs[0]).type,
            {{"name", name},
             {"position", concat(one.instruction)},
             {"bit", concat(1U << number)},
             {"ordinal", concat(number)},
             {"first_slot", concat(ir::reduction_blocking::slots_each * number)},
             {"lifted", numbered ? concat(name, "_numbered(", name, "_value, ", numbers, "_value)")
                        : ir::is_scaled(operation) ? concat(name, "_scaled(", name, "_value, 0)")
                                                   : name + "_value"},
             {"numbers",
              numbered ? concat(numbers, "_at, ", numbers, "_stride") : "0, (long2)(0)"}}};
        add_finish(item, one.instruction);
        return item;
    }

    [[nodiscard]] std::vector<bindings> sinks_in(ir::sink_set chosen) const {
        std::vector<bindings> items;
        for (int number = 0; number < sinks_.size(); ++number) {
            if (ir::contains(chosen, number)) {
                items.push_back(sink_item(number));
            }
        }
        return items;
    }

    [[nodiscard]] std::vector<bindings> reductions_in(ir::sink_set chosen) const {
        return sinks_in(chosen & ~sinks_.stores());
    }

    /// The results of the reductions in `chosen`, each with the reduction that it reads.
    [[nodiscard]] std::vector<bindings> results_of(ir::sink_set chosen) const {
        std::vector<bindings> items;
        for (int slot = 0; slot < std::ssize(operands_); ++slot) {
            if (const int producer = sinks_.producer_of(slot);
                producer >= 0 && ir::contains(chosen, producer)) {
                bindings& item = items.emplace_back(operand_item(slot));
                item.words["reduction"] = names_[sinks_[producer].instruction];
                add_finish(item, sinks_[producer].instruction);
            }
        }
        return items;
    }

    void define_program_words() {
        std::vector<bindings> all;
        all.reserve(operands_.size() + 1);
        for (int slot = 0; slot < std::ssize(operands_); ++slot) {
            all.push_back(operand_item(slot));
        }
        all.push_back({dtype::int64, {{"name", "place"}, {"slot", concat(operands_.size())}}});
        const std::vector<bindings> reductions = reductions_in(sinks_.all());
        writer_.define("operand_count", concat(all.size()));
        writer_.define("slot_count",
                       concat(ir::reduction_blocking::slots_each * reductions.size()));
        writer_.define("unroll", concat(sizes_.reduction.unroll));
        writer_.define("group", concat(ir::reduction_blocking::group));
        writer_.define_list("all_paired", reductions_in(paired()));
        writer_.define_list("all_operands", std::move(all));
        writer_.define_list("all_reductions", reductions);
        if (cpu_form_) {
            writer_.require("usually");
        }
    }

    void define_pass_words(int pass, ir::operand_set read_before) {
        const ir::sink_set members = sinks_.in_pass(pass);
        const ir::operand_set reads = sinks_.reads_of(members);
        const bool stores = members == sinks_.stores();
        std::vector<bindings> operands = operands_in(reads, {op::load, op::result, op::position});
        std::vector<std::string> titles;
        for (const bindings& one : sinks_in(members)) {
            titles.push_back(one.words.at("name"));
            if (stores) {
                operands.push_back(operand_item(at(std::stoi(one.words.at("position"))).slot));
            }
        }
        writer_.define("title", concat("Pass ", pass, ": ", join(titles, ", "), '.'));
        writer_.define("pass_bits", concat(members));
        writer_.define("compute", calls_[pass]);
        writer_.define_list("operands", std::move(operands));
        writer_.define_list("loads", operands_in(reads, {op::load, op::result}));
        writer_.define_list("arrays_read", operands_in(reads, {op::load}));
        writer_.define_list("new_loads", operands_in(reads & ~read_before, {op::load}));
        writer_.define_list("positions", operands_in(reads, {op::position}));
        writer_.define_list("sinks", sinks_in(members));
        writer_.define_list("reductions", reductions_in(members));
        writer_.define_list("stores", sinks_in(members & sinks_.stores()));
        writer_.define_list("plain", reductions_in(members & ~paired()));
        writer_.define_list("paired", reductions_in(members & paired()));
        writer_.define_list("results", results_of(members));
        writer_.define_condition("if_loading",
                                 !operands_in(reads & ~read_before, {op::load}).empty());
    }

    /// In `reduce`, `argmin` and `argmax` pick the best of a work-item's turns, which is quicker
    /// than folding them.
    void define_folds(ir::sink_set members, ir::entry kernel) {
        ir::sink_set picked = 0;
        for (int number = 0; kernel == ir::entry::reduce && number < sinks_.size(); ++number) {
            picked |= ir::is_numbered(at(sinks_[number].instruction).code) ? 1U << number : 0U;
        }
        writer_.define_list("picked", reductions_in(members & picked));
        writer_.define_list("folded", reductions_in(members & ~picked));
        writer_.define_condition("if_folding", (members & ~picked & ~sinks_.stores()) != 0);
    }

    std::string write_kernel(const entry_point& entry, int turns) {
        writer_.define("unroll", concat(turns));
        std::vector<std::string> passes;
        ir::operand_set read_before = 0;
        for (int pass = 0; sinks_.in_pass(pass) != 0; ++pass) {
            define_pass_words(pass, read_before);
            define_folds(sinks_.in_pass(pass), entry.kind);
            const char* const kind =
                sinks_.in_pass(pass) == sinks_.stores() ? "_storing_pass" : "_reducing_pass";
            passes.push_back(writer_.expand(snippet(entry.name + kind, dtype::boolean)));
            read_before |= sinks_.reads_of(sinks_.in_pass(pass));
        }
        writer_.define("passes", join(passes, "\n\n"));
        define_entry(writer_, entry);
        return writer_.expand(snippet(entry.name, dtype::boolean));
    }

    std::string write_nest(const entry_point& entry) {
        const int outer = sinks_.last_pass() - 1;
        const ir::sink_set inner_sinks = sinks_.in_pass(outer - 1);
        const ir::operand_set inside = sinks_.reads_of(inner_sinks);
        const ir::operand_set outside =
            sinks_.reads_of(sinks_.in_pass(outer)) & ~sinks_.results_of(inner_sinks);
        const auto define_loads = [&](const char* list, ir::operand_set chosen) {
            writer_.define_list(list, operands_in(chosen, {op::load, op::result}));
        };
        define_pass_words(outer - 1, 0);
        writer_.define("inner_pass", writer_.expand(snippet("inner_pass", dtype::boolean)));

        define_pass_words(outer, 0);
        define_loads("shared_loads", outside & inside);
        define_loads("own_loads", outside & ~inside);
        writer_.define("outer_pass", writer_.expand(snippet("outer_pass", dtype::boolean)));

        define_loads("inner_loads", inside);
        // `nest` has a special loop for points in space. It takes three outer turns, or one if the
        // outer reduction reads no array that could vary along them.
        writer_.define("spatial_turns", operands_in(outside, {op::load}).empty() ? "1" : "3");
        define_loads("loads", inside | outside);
        writer_.define_list("positions", operands_in(inside | outside, {op::position}));
        writer_.define_list("operands",
                            operands_in(inside | outside, {op::load, op::result, op::position}));
        define_entry(writer_, entry);
        return writer_.expand(snippet(entry.name, dtype::boolean));
    }

    [[nodiscard]] std::vector<parameter> parameters(ir::entry kind) const {
        using used_by = ir::setting_info::used_by;
        const bool nests = kind == ir::entry::nest;
        std::vector<parameter> list;
        for (int slot = 0; slot < std::ssize(ir::setting_table); ++slot) {
            const ir::setting_info& setting = ir::setting_table[slot];
            if (setting.form == used_by::both || (setting.form == used_by::nest && nests) ||
                setting.form == (cpu_form_ ? used_by::cpu : used_by::gpu)) {
                list.push_back({role::setting, slot, setting.type, setting.name});
            }
        }
        list.push_back({role::table, 0, "global const long*", "table"});
        list.push_back({role::partials, 0, "global uchar*", "partials"});
        if (cpu_form_) {
            list.push_back({role::scratch, 0, "global uchar*", "scratch"});
        }
        const auto add_strides = [&](int slot, const std::string& name) {
            list.push_back({role::stride, slot, "long2", name + "_stride"});
            list.push_back({role::outer_stride, slot, "long2", name + "_outer"});
            if (nests) {
                // A stride of 32 bits saves an instruction on each load.
                const op code =
                    slot < std::ssize(operands_) ? at(operands_[slot]).code : op::position;
                const bool is_read = code == op::load || code == op::result;
                list.push_back({role::turn_stride, slot, is_read ? "int" : "long", name + "_turn"});
            }
        };
        const auto place = static_cast<int>(operands_.size());
        list.push_back({role::offset, place, "long", "place_offset"});
        add_strides(place, "place");
        add_value_parameters(list, code_, names_, add_strides);
        return list;
    }

    const ir::formula& code_;
    const value_names& names_;
    const ir::blocking& sizes_;
    const ir::target& device_;
    bool cpu_form_;
    meta_kernel writer_;
    ir::sink_list sinks_;
    std::vector<int> operands_;      ///< The instruction of each slot.
    std::vector<std::string> calls_; ///< For each pass.
};

} // namespace

std::string write_reductions(program_text& program, const ir::formula& code,
                             const value_names& names, const ir::target& device) {
    return reduction_writer{code, names, program.sizes, device}.write(program.entries);
}

} // namespace kiln::detail::codegen
