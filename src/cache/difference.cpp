#include "cache/difference.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include <kiln/detail/identifier.hpp>

#include "codegen/names.hpp"
#include "ir/function.hpp"
#include "support/text.hpp"

namespace kiln::detail::cache {

namespace {

constexpr int none = -1;
constexpr std::size_t incomparable = std::numeric_limits<std::size_t>::max();

/// The automatic names, with tags in their places.
codegen::value_names readable_names(const ir::formula& code) {
    codegen::value_names names = codegen::automatic_names(code);
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (const std::string_view tag = code.tag_of(code.instructions[i]); !tag.empty()) {
            names[i] = tag;
        }
    }
    return names;
}

/// One way in which instruction `ours`, of the new formula, differs from `theirs`.
struct change {
    enum class kind : std::uint8_t {
        type,
        tag,
        joined,
        parted,
        replaced,
        added,
        dropped,
        redefined
    };

    kind what;
    int ours;
    int theirs;
    int earlier = none; ///< For `joined` and `parted`: the partner that one of them had before.
};

/// Walks two formulas side by side from their ends, and pairs their instructions.
class alignment {
public:
    alignment(const ir::formula& ours, const ir::formula& theirs)
        : ours_{ours}, theirs_{theirs}, our_partners_(ours.instructions.size(), none),
          their_partners_(theirs.instructions.size(), none) {
        const std::vector<int> our_ends = ends_of(ours);
        const std::vector<int> their_ends = ends_of(theirs);
        destinations_ = {our_ends.size(), their_ends.size()};
        for (std::size_t i = 0; i < std::min(our_ends.size(), their_ends.size()); ++i) {
            pair(our_ends[i], their_ends[i]);
        }
    }

    /// Types differ together, so they count once, and for less than any change of structure.
    [[nodiscard]] std::size_t distance() const {
        const auto retyped = std::ranges::count(changes_, change::kind::type, &change::what);
        const auto others = std::ssize(changes_) - retyped;
        const auto growth =
            std::abs(std::ssize(ours_.instructions) - std::ssize(theirs_.instructions));
        return static_cast<std::size_t>((retyped > 0 ? 3 : 0) + 4 * others + growth) +
               (destinations_.first != destinations_.second ? 4 : 0);
    }

    [[nodiscard]] std::vector<std::string> sentences() const {
        const codegen::value_names our_names = readable_names(ours_);
        const codegen::value_names their_names = readable_names(theirs_);
        std::vector<std::string> lines;
        if (destinations_.first != destinations_.second) {
            lines.push_back(concat("the destinations: ", destinations_.first, " in place of ",
                                   destinations_.second));
        }
        std::map<std::pair<dtype, dtype>, std::vector<std::string>> retyped;
        for (const change& one : changes_) {
            if (one.what == change::kind::type) {
                retyped[{our(one.ours).type, their(one.theirs).type}].push_back(
                    our_names[one.ours]);
            } else if (std::string line = sentence(one, our_names, their_names);
                       std::ranges::find(lines, line) == lines.end()) {
                lines.push_back(std::move(line));
            }
        }
        for (const auto& [types, names] : retyped) {
            lines.push_back(concat("an element type: ", join(names, ", "),
                                   names.size() > 1 ? " are " : " is ", types.first, ", not ",
                                   types.second));
        }
        return lines;
    }

private:
    static std::vector<int> ends_of(const ir::formula& code) {
        std::vector<int> ends;
        for (int i = 0; i < std::ssize(code.instructions); ++i) {
            if (code.instructions[i].code == op::store ||
                code.instructions[i].code == op::scatter) {
                ends.push_back(i);
            }
        }
        return ends;
    }

    /// Skips conversions and results. They are no differences of their own, since they follow from
    /// the types and the reductions.
    static int past_plumbing(const ir::formula& code, int position) {
        while (code.instructions[position].code == op::astype ||
               code.instructions[position].code == op::result) {
            position = code.instructions[position].inputs[0];
        }
        return position;
    }

    /// The input of `outer` that is a `wanted`, or `none`.
    static int input_like(const ir::formula& code, const ir::instruction& outer, op wanted) {
        for (const int input : outer.used_inputs()) {
            if (code.instructions[past_plumbing(code, input)].code == wanted) {
                return input;
            }
        }
        return none;
    }

    static std::string noun(const ir::instruction& operation, const std::string& name) {
        if (operation.code == op::load || operation.code == op::scalar) {
            return concat(operation.code == op::load ? "the array " : "the scalar ", name);
        }
        return operation.code == op::call ? concat("the function ", ir::function_of(operation).name)
                                          : info_of(operation.code).name;
    }

    [[nodiscard]] const ir::instruction& our(int at) const { return ours_.instructions[at]; }
    [[nodiscard]] const ir::instruction& their(int at) const { return theirs_.instructions[at]; }

    void pair(int ours, int theirs) {
        ours = past_plumbing(ours_, ours);
        theirs = past_plumbing(theirs_, theirs);
        if (our_partners_[ours] == theirs) {
            return;
        }
        if (our(ours).code != their(theirs).code) {
            pair_unlike(ours, theirs);
        } else if (our_partners_[ours] != none) {
            changes_.push_back({change::kind::joined, ours, theirs, our_partners_[ours]});
        } else if (their_partners_[theirs] != none) {
            changes_.push_back({change::kind::parted, ours, theirs, their_partners_[theirs]});
        } else {
            pair_inputs(ours, theirs);
            const bool has_own_type =
                our(ours).used_inputs().empty() || our(ours).code == op::store;
            if (has_own_type && our(ours).type != their(theirs).type) {
                changes_.push_back({change::kind::type, ours, theirs});
            }
            if (our(ours).code == op::call && our(ours).slot != their(theirs).slot) {
                changes_.push_back({change::kind::redefined, ours, theirs});
            }
            if (ours_.tag_of(our(ours)) != theirs_.tag_of(their(theirs))) {
                changes_.push_back({change::kind::tag, ours, theirs});
            }
        }
    }

    void pair_unlike(int ours, int theirs) {
        const std::size_t our_arity = our(ours).used_inputs().size();
        const std::size_t their_arity = their(theirs).used_inputs().size();
        const int under_ours = input_like(ours_, our(ours), their(theirs).code);
        const int under_theirs = input_like(theirs_, their(theirs), our(ours).code);
        const auto growth = std::ssize(ours_.instructions) - std::ssize(theirs_.instructions);
        if (under_ours != none && (growth > 0 || our_arity != their_arity)) {
            changes_.push_back({change::kind::added, ours, theirs});
            pair(under_ours, theirs);
        } else if (under_theirs != none && (growth < 0 || our_arity != their_arity)) {
            changes_.push_back({change::kind::dropped, ours, theirs});
            pair(ours, under_theirs);
        } else {
            changes_.push_back({change::kind::replaced, ours, theirs});
            if (our_partners_[ours] == none && their_partners_[theirs] == none) {
                pair_inputs(ours, theirs);
            }
        }
    }

    /// Each instruction comes here once, which keeps the walk linear however much is shared.
    void pair_inputs(int ours, int theirs) {
        our_partners_[ours] = theirs;
        their_partners_[theirs] = ours;
        const auto our_inputs = our(ours).used_inputs();
        const auto their_inputs = their(theirs).used_inputs();
        for (std::size_t i = 0; i < std::min(our_inputs.size(), their_inputs.size()); ++i) {
            pair(our_inputs[i], their_inputs[i]);
        }
    }

    [[nodiscard]] std::string sentence(const change& one, const codegen::value_names& our_names,
                                       const codegen::value_names& their_names) const {
        const std::string& our_name = our_names[one.ours];
        const std::string& their_name = their_names[one.theirs];
        const ir::instruction& ours = our(one.ours);
        const ir::instruction& theirs = their(one.theirs);
        switch (one.what) {
        case change::kind::tag:
            return concat("a tag: ", our_name, " in place of ", their_name);
        case change::kind::joined:
            return concat("a shared operand: ", our_name, " stands for both ",
                          their_names[one.earlier], " and ", their_name, " of the nearest");
        case change::kind::parted:
            return concat("a shared operand: ", our_names[one.earlier], " and ", our_name,
                          " are two, where the nearest has ", their_name, " twice");
        case change::kind::redefined:
            return concat("an operation: ", noun(ours, our_name), " has other text or types than ",
                          noun(theirs, their_name), " of the nearest");
        case change::kind::added:
            return concat("an operation: ", noun(ours, our_name), " is added");
        case change::kind::dropped:
            return concat("an operation: ", noun(theirs, their_name), " is left out");
        default:
            return concat(ours.used_inputs().empty() && theirs.used_inputs().empty()
                              ? "an operand: "
                              : "an operation: ",
                          noun(ours, our_name), " in place of ", noun(theirs, their_name));
        }
    }

    const ir::formula& ours_;
    const ir::formula& theirs_;
    std::vector<int> our_partners_;
    std::vector<int> their_partners_;
    std::pair<std::size_t, std::size_t> destinations_;
    std::vector<change> changes_;
};

/// How many characters the two have left, once their common start and end are taken off.
std::size_t text_distance(std::string_view first, std::string_view second) {
    while (!first.empty() && !second.empty() && first.back() == second.back()) {
        first.remove_suffix(1);
        second.remove_suffix(1);
    }
    const auto [our_rest, their_rest] = std::ranges::mismatch(first, second);
    return static_cast<std::size_t>((first.end() - our_rest) + (second.end() - their_rest));
}

/// The name of a library program, or the first word of a writer's key.
std::string_view kind_of(const program_key& key) {
    if (const auto* own = std::get_if<codegen::library_key>(&key)) {
        return own->name;
    }
    const auto& bytes = std::get<std::string>(key);
    return {bytes.begin(), std::ranges::find_if_not(bytes, is_identifier_character)};
}

std::size_t distance(const shape_record& ours, const shape_record& theirs) {
    if (ours.key.index() != theirs.key.index()) {
        return incomparable;
    }
    if (const auto* code = std::get_if<ir::formula>(&ours.key)) {
        return alignment{*code, std::get<ir::formula>(theirs.key)}.distance();
    }
    return kind_of(ours.key) == kind_of(theirs.key)
               ? text_distance(ours.text->description, theirs.text->description)
               : incomparable;
}

std::string quoted_line(std::string_view line) {
    constexpr std::size_t longest = 120;
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    return concat('`', line.substr(0, longest), line.size() > longest ? "...`" : "`");
}

std::string first_other_line(const shape_record& ours, const shape_record& theirs) {
    const std::vector<std::string_view> our_lines = split(ours.text->source, '\n');
    const std::vector<std::string_view> their_lines = split(theirs.text->source, '\n');
    const auto [our_line, their_line] = std::ranges::mismatch(our_lines, their_lines);
    if (our_line == our_lines.end() && their_line == their_lines.end()) {
        return "nothing that its source shows";
    }
    return concat("the source, from line ", our_line - our_lines.begin() + 1, ": ",
                  our_line != our_lines.end() ? quoted_line(*our_line) : "its end", " in place of ",
                  their_line != their_lines.end() ? quoted_line(*their_line) : "its end");
}

std::vector<std::string> differences(const shape_record& ours, const shape_record& theirs) {
    std::vector<std::string> lines;
    if (const auto* code = std::get_if<ir::formula>(&ours.key)) {
        lines = alignment{*code, std::get<ir::formula>(theirs.key)}.sentences();
    } else if (const auto* own = std::get_if<codegen::library_key>(&ours.key)) {
        const auto& other = std::get<codegen::library_key>(theirs.key);
        const auto [our_type, their_type] = std::ranges::mismatch(own->types, other.types);
        if (our_type != own->types.end()) {
            lines.push_back(concat("an element type: ", *our_type, ", not ", *their_type));
        }
    }
    if (ours.context != theirs.context) {
        lines.emplace_back("the context: each has programs of its own");
    } else if (lines.empty()) {
        lines.push_back(first_other_line(ours, theirs));
    }
    return lines;
}

} // namespace

record_ptr nearest_to(const shape_record& added, std::span<const record_ptr> candidates) {
    record_ptr nearest;
    std::size_t least = incomparable;
    for (const record_ptr& candidate : candidates) {
        if (const std::size_t apart = distance(added, *candidate); apart < least) {
            least = apart;
            nearest = candidate;
        }
    }
    return nearest;
}

std::string compare_with(const shape_record& added, const record_ptr& nearest) {
    constexpr std::size_t most_shown = 4;
    if (!nearest) {
        return "\n  nearest: none; it is the first of its kind";
    }
    std::string text = concat("\n  nearest: ", nearest->text->description);
    const std::vector<std::string> lines = differences(added, *nearest);
    for (std::size_t i = 0; i < std::min(lines.size(), most_shown); ++i) {
        text += concat("\n  differs in ", lines[i]);
    }
    if (lines.size() > most_shown) {
        text += concat("\n  and in ", lines.size() - most_shown, " more");
    }
    return text;
}

} // namespace kiln::detail::cache
