// The planner's pure functions, against brute force. Nothing here needs a device.
#include <algorithm>
#include <cstdint>
#include <set>

#include "codegen/generator.hpp"
#include "ir/layout.hpp"
#include "plan/iteration.hpp"
#include "plan/overlap.hpp"
#include "plan/split.hpp"
#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using namespace kiln::detail;

namespace {

/// Any strides at all, including those that reach an element twice.
layout random_layout(dice& random, const kiln::shape& extents, std::int64_t longest_stride) {
    layout where{extents};
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        where.strides[axis] = random.roll(-longest_stride, longest_stride);
    }
    where.offset = random.roll(0, 20) - ir::footprint_of(where).first;
    return where;
}

integers positions_of(const layout& where) {
    return positions(where.offset, where.shape, {where.strides.begin(), where.strides.end()});
}

integers positions_of(const plan::iteration& loops, std::size_t operand) {
    const plan::walk& walk = loops.walks[operand];
    return positions(walk.offset,
                     integers(loops.extents.begin(), loops.extents.begin() + loops.ndim),
                     {walk.strides.begin(), walk.strides.end()});
}

std::vector<std::pair<std::int64_t, std::int64_t>> sorted_pairs(const integers& first,
                                                                const integers& second) {
    std::vector<std::pair<std::int64_t, std::int64_t>> pairs;
    pairs.reserve(first.size());
    for (std::size_t i = 0; i < first.size(); ++i) {
        pairs.emplace_back(first[i], second[i]);
    }
    std::ranges::sort(pairs);
    return pairs;
}

/// Builds statements whose operands have no memory.
struct builder {
    ir::statement work;
    layout where = ir::contiguous_layout({8});

    int load(dtype type = dtype::float32) {
        return work.add_operand({nullptr, &where, type, op::load});
    }
    int apply(op code, int first, int second = 0) {
        return work.add({code, dtype::float32, 0, 0, {first, second}});
    }
    void store(int value) { work.add_operand({nullptr, &where, dtype::float32, op::store}, value); }
};

plan::iteration copy_loops(const layout& source, const layout& target) {
    builder copy;
    copy.store(copy.load());
    copy.work.operands[0].where = &source;
    copy.work.operands[1].where = &target;
    plan::iteration loops;
    plan::merge_axes(loops, target.shape, copy.work.operands, 1);
    return loops;
}

/// The most temporaries that exist at one time.
int peak_temporaries(const plan::split_statement& parts) {
    std::set<int> alive;
    std::size_t peak = 0;
    for (std::size_t number = 0; number < parts.pieces.size(); ++number) {
        for (const ir::strided_operand& one : parts.pieces[number].operands) {
            if (one.source < 0) {
                alive.insert(one.source);
            }
        }
        peak = std::max(peak, alive.size());
        std::erase_if(alive, [&](int one) { return parts.temporary_at(one).last_piece == number; });
    }
    return static_cast<int>(peak);
}

/// The bytes of a kernel's parameters, with each aligned to its size.
int argument_bytes(const codegen::entry_point& entry) {
    int total = 0;
    for (const codegen::parameter& one : entry.parameters) {
        const int size = one.type == "int3" ? 16 : one.type == "int" || one.type == "float" ? 4 : 8;
        total = (total + size - 1) / size * size + size;
    }
    return total;
}

} // namespace

BOOST_AUTO_TEST_CASE(may_overlap_agrees_with_brute_force) {
    dice random{1};
    int overlapping = 0;
    constexpr int cases = 20000;
    for (int i = 0; i < cases; ++i) {
        const layout first = random_layout(random, random_shape(random, i % 4, 24), 30);
        const layout second = random_layout(random, random_shape(random, i / 4 % 4, 24), 30);
        const integers one = positions_of(first);
        const bool expected = std::ranges::find_first_of(one, positions_of(second)) != one.end();
        BOOST_TEST_REQUIRE(plan::may_overlap(first, second) == expected, "case " << i);
        overlapping += expected ? 1 : 0;
    }
    BOOST_TEST(overlapping > cases / 10);
    BOOST_TEST(overlapping < cases * 9 / 10);
}

BOOST_AUTO_TEST_CASE(everyday_interleavings_of_vast_arrays_are_told_apart) {
    constexpr std::int64_t n = 1000000;
    BOOST_TEST(!plan::may_overlap({{n}, {n}, 3}, {{n}, {n}, 4}));         // Two columns.
    BOOST_TEST(!plan::may_overlap({{n * n}, {2}, 0}, {{n * n}, {2}, 1})); // Even and odd.
    BOOST_TEST(!plan::may_overlap({{n, n / 2}, {n, 1}, 0}, {{n, n / 2}, {n, 1}, n / 2})); // Halves.
    BOOST_TEST(!plan::may_overlap({{n, n}, {3 * n, 3}, 0}, {{n, n}, {3, 3 * n}, 2})); // Colours.
    BOOST_TEST(plan::may_overlap({{n}, {n}, 3}, {{n}, {1}, 7 * n})); // A column and a row.
}

BOOST_AUTO_TEST_CASE(covering_runs_cover_every_element_and_nothing_outside) {
    dice random{2};
    int with_gaps = 0;
    for (int i = 0; i < 3000; ++i) {
        const layout where = random_layout(random, random_shape(random, i % 4, 24), 1000);
        const integers all = positions_of(where);
        if (all.empty()) {
            continue;
        }
        const plan::runs runs = plan::covering_runs(where);
        BOOST_TEST_REQUIRE(runs.first == std::ranges::min(all));
        BOOST_TEST_REQUIRE(runs.first + (runs.count - 1) * runs.pitch + runs.length - 1 ==
                           std::ranges::max(all));
        BOOST_TEST_REQUIRE(std::ranges::all_of(
            all, [&](std::int64_t at) { return (at - runs.first) % runs.pitch < runs.length; }));
        with_gaps += runs.count > 1 ? 1 : 0;
    }
    BOOST_TEST(with_gaps > 100);
}

BOOST_AUTO_TEST_CASE(axes_that_continue_each_other_become_one_loop) {
    const layout block = ir::contiguous_layout({4, 1, 5, 6});
    BOOST_TEST(copy_loops(block, block).ndim == 1);
    const layout turned{{6, 5, 4}, {-1, 6, 30}, 5};
    const plan::iteration loops = copy_loops(turned, turned);
    BOOST_TEST(loops.ndim == 1);
    BOOST_TEST(loops.walks[1].offset == 0);
    BOOST_TEST(loops.walks[1].strides[0] == 1);
    BOOST_TEST(copy_loops(ir::contiguous_layout({6}), block).ndim == 2);
}

BOOST_AUTO_TEST_CASE(merged_and_narrowed_loops_pair_the_same_elements_once_each) {
    dice random{3};
    int cut = 0;
    for (int i = 0; i < 1500; ++i) {
        const kiln::shape extents = random_shape(random, i % 6, 400);
        if (element_count(extents) == 0) {
            continue;
        }
        const std::int64_t longest = std::int64_t{1} << random.roll(1, 35);
        const layout source = random.one_in(3) ? ir::contiguous_layout(extents)
                                               : random_layout(random, extents, longest);
        const layout target = random.one_in(3) ? ir::contiguous_layout(extents)
                                               : random_layout(random, extents, longest);
        plan::iteration loops = copy_loops(source, target);
        std::array<integers, 2> visited;
        int pieces = 0;
        plan::for_each_narrow_piece(loops, [&] {
            ++pieces;
            for (std::size_t operand = 0; operand < visited.size(); ++operand) {
                const integers piece = positions_of(loops, operand);
                BOOST_TEST_REQUIRE(std::ranges::max(piece) - std::ranges::min(piece) <= 1 << 30);
                visited[operand].insert(visited[operand].end(), piece.begin(), piece.end());
            }
        });
        BOOST_TEST_REQUIRE((sorted_pairs(visited[0], visited[1]) ==
                            sorted_pairs(positions_of(source), positions_of(target))),
                           "case " << i);
        cut += pieces > 1 ? 1 : 0;
    }
    BOOST_TEST(cut > 100);
}

BOOST_AUTO_TEST_CASE(a_vast_array_is_cut_into_aligned_pieces_end_to_end) {
    constexpr std::int64_t count = (std::int64_t{5} << 32) + 9;
    const layout whole = ir::contiguous_layout({count});
    plan::iteration loops = copy_loops(whole, whole);
    std::int64_t next = 0;
    plan::for_each_narrow_piece(loops, [&] {
        BOOST_TEST(loops.walks[0].offset == next);
        BOOST_TEST(next % 128 == 0);
        BOOST_TEST(loops.extents[0] <= 1 << 30);
        BOOST_TEST(loops.extents[0] > 1 << 28);
        next += loops.extents[0];
    });
    BOOST_TEST(next == count);
}

BOOST_AUTO_TEST_CASE(pieces_keep_to_the_least_argument_limits_that_a_device_may_have) {
    for (const int scalars_in_four : {0, 1, 3, 4}) {
        builder sum;
        int total = sum.load();
        for (int i = 0; i < 300; ++i) {
            const bool is_scalar = i % 4 < scalars_in_four;
            total = sum.apply(op::add, total,
                              is_scalar ? sum.work.add_scalar({{}, dtype::float32}) : sum.load());
        }
        sum.store(total);
        ir::target device;
        device.cpu_form = scalars_in_four % 2 == 0;
        BOOST_TEST(!plan::fits_one_kernel(sum.work, device));
        for (const ir::statement& part : plan::split(sum.work, device).pieces) {
            for (const auto& entry : codegen::generate(part.code, device).entries) {
                BOOST_TEST(entry.parameters.size() <= 128U);
                BOOST_TEST(argument_bytes(entry) <= 1024);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_long_sum_needs_few_temporaries_whichever_side_it_grows_on) {
    for (const bool new_terms_first : {false, true}) {
        builder sum;
        const auto product = [&] {
            const int weight = sum.load();
            return sum.apply(op::multiply, weight, sum.load());
        };
        // Flattening `term + total` puts all the terms before the first addition.
        std::vector<int> terms(1000);
        if (new_terms_first) {
            std::ranges::generate(terms, product);
        }
        int total = sum.load();
        for (std::size_t i = terms.size(); i-- > 0;) {
            total = new_terms_first ? sum.apply(op::add, terms[i], total)
                                    : sum.apply(op::add, total, product());
        }
        sum.store(total);
        BOOST_TEST(peak_temporaries(plan::split(sum.work, {})) <= 4);
    }
}

BOOST_AUTO_TEST_CASE(a_device_without_float64_refuses_only_what_needs_it) {
    for (const bool cpu_form : {false, true}) {
        ir::target device;
        device.cpu_form = cpu_form;
        device.has_double = false;

        builder single;
        single.store(single.apply(op::exp, single.load()));
        const std::string text = codegen::generate(single.work.code, device).source;
        BOOST_TEST(text.find("double") == std::string::npos);
        BOOST_TEST(text.find("fp64") == std::string::npos);

        builder narrowing;
        narrowing.store(narrowing.apply(op::astype, narrowing.load(dtype::float64)));
        BOOST_TEST(throws<kiln::device_error>(
            [&] { codegen::generate(narrowing.work.code, device); }, "has no float64"));
    }
}
