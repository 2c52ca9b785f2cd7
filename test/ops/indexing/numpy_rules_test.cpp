// Reads, writes and adds through the seeded indices of numpy_cases.txt, in every layout.
#include <deque>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

#include "ops/indexing/host_model.hpp"

using namespace kiln_test;
namespace detail = kiln::detail;

namespace {

/// An index whose entries are known only at run time, which only the untyped functions take.
class numpy_case {
public:
    explicit numpy_case(const std::string& line) : words_{line} {
        source = next_shape();
        for (int64_t left = next(); left > 0; --left) {
            index.push_back(next_entry());
        }
        result = next_shape();
        chosen = next_values<int>(result);
    }

    [[nodiscard]] kiln::selection<int> select(const kiln::view<int>& array) const {
        return detail::access::make<kiln::selection<int>>(
            detail::selected(detail::ref_of(array), index));
    }

    [[nodiscard]] kiln::expr<int> gather(const kiln::expr<int>& values) const {
        return detail::access::make<kiln::expr<int>>(
            detail::gathered(detail::operand_of(values), index));
    }

    /// The source's elements after `change(value, number)` on each chosen one, or on each once
    /// only.
    template <class Change>
    std::vector<int> after(const Change& change, bool repeats) const {
        std::vector<int> values(static_cast<std::size_t>(size_of(source)));
        std::iota(values.begin(), values.end(), 0);
        const std::set<int> once(chosen.begin(), chosen.end());
        for (const int number : repeats ? chosen : std::vector<int>(once.begin(), once.end())) {
            values[number] = change(values[number], number);
        }
        return values;
    }

    kiln::shape source;
    std::vector<detail::index_entry> index;
    kiln::shape result;
    std::vector<int> chosen; ///< C-order numbers.

private:
    int64_t next() {
        int64_t value = 0;
        words_ >> value;
        return value;
    }

    kiln::shape next_shape() {
        kiln::shape extents;
        for (int64_t left = next(); left > 0; --left) {
            extents.push_back(next());
        }
        return extents;
    }

    template <class T>
    std::vector<T> next_values(const kiln::shape& extents) {
        return tabulate<T>(extents, [&](const coordinates&) { return next(); });
    }

    detail::index_entry next_entry() {
        std::string kind;
        words_ >> kind;
        if (kind == "array" || kind == "mask") {
            const kiln::shape extents = next_shape();
            return kind == "array" ? detail::index_entry{arrays_.emplace_back(
                                         kiln::asarray(next_values<int>(extents), extents))}
                                   : detail::index_entry{masks_.emplace_back(
                                         kiln::asarray(next_values<bool>(extents), extents))};
        }
        if (kind == "slice") {
            return detail::index_entry{kiln::slice{next(), next(), next()}};
        }
        return kind == "integer"   ? detail::index_entry{next()}
               : kind == "newaxis" ? detail::index_entry{kiln::newaxis}
                                   : detail::index_entry{kiln::ellipsis};
    }

    std::istringstream words_;
    std::deque<kiln::array<int>> arrays_;
    std::deque<kiln::array<bool>> masks_;
};

/// Only the kinds of the index arrays may compile: the cases have four such sequences.
template <class Check>
void for_each_case(std::size_t most_shapes, const Check& check) {
    std::ifstream file{KILN_NUMPY_CASES};
    const kiln::compile_counter counter;
    int count = 0;
    for (std::string line; std::getline(file, line); ++count) {
        BOOST_TEST_CONTEXT("line " << count + 1) {
            const numpy_case one{line};
            const numbered array{one.source, count % layout_count};
            check(one, array.view());
            BOOST_TEST(array.surroundings_are_intact());
        }
    }
    BOOST_TEST(count == 300);
    // Setting up and checking takes a copy, a fill, and what lists a mask.
    BOOST_TEST(counter.shapes() <= most_shapes + 4);
}

} // namespace

BOOST_AUTO_TEST_CASE(an_array_gives_the_elements_that_numpy_chooses) {
    for_each_case(4, [](const numpy_case& one, const kiln::view<int>& array) {
        const auto chosen = one.select(array);
        BOOST_TEST(chosen.shape() == one.result);
        BOOST_TEST(holds(chosen, one.chosen));
    });
}

BOOST_AUTO_TEST_CASE(an_expression_with_a_broadcast_operand_is_indexed_alike) {
    for_each_case(4, [](const numpy_case& one, const kiln::view<int>& array) {
        const int64_t width = one.source[-1];
        const numbered row{{width}, 1};
        std::vector<int> expected;
        expected.reserve(one.chosen.size());
        for (const int number : one.chosen) {
            expected.push_back(static_cast<int>(number + 1000 * (number % width)));
        }
        BOOST_TEST(holds(one.gather(array + 1000 * row.view()), expected));
    });
}

BOOST_AUTO_TEST_CASE(assignment_writes_exactly_the_chosen_elements) {
    // A single mask with a 0-d value is one shape more.
    for_each_case(5, [](const numpy_case& one, const kiln::view<int>& array) {
        one.select(array) = kiln::asarray(one.chosen, one.result) + 1000;
        BOOST_TEST(holds(array, one.after([](int, int number) { return number + 1000; }, false)));
    });
}

BOOST_AUTO_TEST_CASE(compound_assignment_changes_a_repeated_element_once) {
    for_each_case(7, [](const numpy_case& one, const kiln::view<int>& array) {
        one.select(array) += 1000;
        BOOST_TEST(holds(array, one.after([](int old, int) { return old + 1000; }, false)));
    });
}

BOOST_AUTO_TEST_CASE(add_at_changes_a_repeated_element_each_time) {
    for_each_case(5, [](const numpy_case& one, const kiln::view<int>& array) {
        const kiln::array<int> values = kiln::asarray(one.chosen, one.result);
        std::vector<detail::index_entry> index = one.index;
        detail::add_at(detail::ref_of(array), index, detail::operand_of(values));
        BOOST_TEST(holds(array, one.after([](int old, int number) { return old + number; }, true)));
    });
}
