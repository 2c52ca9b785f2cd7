// kiln inside a Boost.Compute program.
#include <cstdint>
#include <numeric>
#include <string>
#include <thread>
#include <type_traits>
#include <vector>

#include <boost/compute/algorithm/reverse.hpp>
#include <boost/compute/container/mapped_view.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/user_event.hpp>

#include <kiln/compute.hpp>

#include "support/checks.hpp"
#include "support/environment.hpp"

namespace bc = boost::compute;
using kiln::_;
using kiln::as_view;
using kiln::slice;
using kiln_test::holds;
using kiln_test::throws;

namespace {

/// A queue of the user's own, on the device that the tests run on.
bc::command_queue new_queue(cl_command_queue_properties properties = 0) {
    // Neither this nor `queue()` is destroyed: a call at exit corrupts Oclgrind's memory.
    static const auto& context =
        *new bc::context{kiln::queue_of(kiln::current_context()).get_device()};
    return {context, context.get_device(), properties};
}

bc::command_queue& queue() {
    static auto& only = *new bc::command_queue{new_queue()};
    return only;
}

std::vector<float> ramp(int count, float first = 0) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

bc::vector<float> on_device(const std::vector<float>& values) {
    return {values.begin(), values.end(), queue()};
}

bc::buffer exact_buffer(std::vector<float> values, cl_mem_flags flags = CL_MEM_READ_WRITE) {
    return {queue().get_context(), values.size() * sizeof(float), flags | CL_MEM_COPY_HOST_PTR,
            values.data()};
}

/// Read by the user's own means.
std::vector<float> on_host(const bc::buffer& source, std::size_t count,
                           bc::command_queue on = queue()) {
    std::vector<float> values(count);
    on.enqueue_read_buffer(source, 0, count * sizeof(float), values.data());
    return values;
}

void add_scalar(bc::vector<float>& values, float scalar) { as_view(values, queue()) += scalar; }

template <class X>
concept gives_iterators = requires(X&& x) { kiln::iterators_of(std::forward<X>(x)); };

static_assert(gives_iterators<kiln::array<float>&> && gives_iterators<kiln::view<float>>);
static_assert(!gives_iterators<kiln::array<float>> && !gives_iterators<kiln::expr<float>>);
static_assert(std::is_same_v<decltype(as_view(std::declval<const bc::vector<int>&>(), nullptr)),
                             kiln::view<const int>>);

} // namespace

BOOST_AUTO_TEST_CASE(a_thousand_scalars_are_one_compile) {
    bc::vector<float> values = on_device(ramp(100));
    const kiln::compile_counter counter;
    for (int i = 0; i < 1000; ++i) {
        add_scalar(values, static_cast<float>(i));
    }
    BOOST_TEST(counter.shapes() == 1);
    BOOST_TEST(counter.compiles() <= 1);
    BOOST_TEST(counter.launches() == 1000);
    BOOST_TEST(on_host(values.get_buffer(), 100) == ramp(100, 499500));
}

BOOST_AUTO_TEST_CASE(every_row_and_column_of_100_sizes_is_one_compile) {
    const kiln::compile_counter counter;
    for (int size = 0; size < 100; ++size) {
        const int rows = 1 + size / 10;
        const int columns = 1 + size % 10 * 2;
        const std::vector<float> all = ramp(rows * columns);
        bc::vector<float> matrix = on_device(all);
        // Each line is taken into its own place in one of two copies.
        bc::vector<float> copies(2 * all.size(), queue().get_context());
        const auto target = kiln::reshape(as_view(copies, queue()), {2, rows, columns});
        for (int i = 0; i < rows; ++i) {
            const auto first = matrix.begin() + i * columns;
            target(0, i) = as_view(first, first + columns, queue());
        }
        for (int j = 0; j < columns; ++j) {
            const auto first = bc::make_strided_iterator(matrix.begin() + j, columns);
            target(1, _, j) = as_view(first, first + rows, queue());
        }
        std::vector<float> expected = all;
        expected.insert(expected.end(), all.begin(), all.end());
        BOOST_TEST(on_host(copies.get_buffer(), expected.size()) == expected);
    }
    BOOST_TEST(counter.shapes() == 1);
    BOOST_TEST(counter.compiles() <= 1);
}

BOOST_AUTO_TEST_CASE(a_queue_has_one_context_on_any_thread) {
    const bc::command_queue other = new_queue();
    std::vector<kiln::context> found(4, kiln::current_context());
    {
        std::vector<std::jthread> threads;
        threads.reserve(found.size());
        for (kiln::context& one : found) {
            threads.emplace_back([&] { one = kiln::context_of(other); });
        }
    }
    BOOST_TEST((found == std::vector(4, kiln::context_of(other.get()))));
    BOOST_TEST((found[0] != kiln::context_of(queue())));
    BOOST_TEST((kiln::queue_of(found[0]) == other));
    BOOST_TEST(
        (kiln::context_of(kiln::queue_of(kiln::current_context())) == kiln::current_context()));
}

BOOST_AUTO_TEST_CASE(queues_that_nobody_uses_are_let_go) {
    const auto owners = [](const bc::command_queue& one) {
        return one.get_info<cl_uint>(CL_QUEUE_REFERENCE_COUNT);
    };
    const bc::command_queue first = new_queue();
    const cl_uint alone = owners(first);
    const kiln::context held = kiln::context_of(queue());
    (void)kiln::context_of(first);
    // Queues that their maker has dropped make no room for themselves at the cost of others.
    for (int i = 0; i < 40; ++i) {
        (void)kiln::context_of(new_queue());
    }
    BOOST_TEST(owners(first) > alone);
    std::vector<bc::command_queue> many;
    for (int i = 0; i < 32; ++i) {
        (void)kiln::context_of(many.emplace_back(new_queue()));
    }
    BOOST_TEST(owners(first) == alone);
    BOOST_TEST((kiln::context_of(queue()) == held));
}

BOOST_AUTO_TEST_CASE(both_sides_run_in_program_order_also_on_another_stream) {
    bc::vector<float> values = on_device(ramp(5));
    const auto v = as_view(values, queue());
    const kiln::scope shared{kiln::context_of(queue())};
    const kiln::stream side;
    v += 10;
    bc::reverse(values.begin(), values.end(), queue());
    {
        const kiln::scope on{side};
        v["1:"] += 10;
    }
    bc::reverse(values.begin(), values.end(), queue());
    BOOST_TEST(holds(v, {20, 21, 22, 23, 14}));
}

BOOST_AUTO_TEST_CASE(statements_wait_for_the_users_work_on_an_out_of_order_queue) {
    bc::command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const bc::buffer target = exact_buffer(ramp(4));
    const auto v = as_view<float>(target, loose);
    v += 1;
    bc::user_event go{loose.get_context()};
    const std::vector<float> late = ramp(4, 100);
    loose.enqueue_write_buffer_async(target, 0, target.size(), late.data(), bc::wait_list{go});
    v += 1;
    v += 2;
    go.set_status(CL_COMPLETE);
    BOOST_TEST(on_host(target, 4, loose) == ramp(4, 103));
}

BOOST_AUTO_TEST_CASE(an_upload_that_follows_a_download_is_not_overtaken) {
    constexpr int count = 1 << 20;
    const bc::vector<float> source = on_device(ramp(count));
    bc::vector<float> target = on_device(std::vector<float>(count));
    std::vector<float> host(count);
    kiln::download(host, as_view(source, queue()) + 1);
    kiln::upload(as_view(target, queue()), host);
    std::vector<float> seen(count);
    bc::copy(target.begin(), target.end(), seen.begin(), queue());
    BOOST_TEST((seen == ramp(count, 1)));
}

BOOST_AUTO_TEST_CASE(a_transfer_keeps_the_pinned_memory_of_another_context_alive) {
    constexpr int count = 1 << 20;
    bc::vector<float> target = on_device(std::vector<float>(count));
    const kiln::view<float> shared = as_view(target, queue());
    bc::user_event go{queue().get_context()};
    queue().enqueue_barrier(bc::wait_list{go});
    {
        kiln::pinned_buffer<float> host(count);
        std::iota(host.begin(), host.end(), 0.0F);
        kiln::upload(shared, host);
    }
    go.set_status(CL_COMPLETE);
    BOOST_TEST(holds(shared, ramp(count)));
}

BOOST_AUTO_TEST_CASE(a_buffer_that_was_handed_over_is_no_temporary_of_a_batch) {
    const kiln::scope on{kiln::context_of(queue())};
    bc::buffer kept;
    kiln::array<float> other;
    kiln::batch([&] {
        {
            auto handed = kiln::asarray(ramp(4));
            kept = kiln::buffer_of(handed);
            handed += 1;
        }
        other = kiln::zeros<float>({4});
    });
    BOOST_TEST(on_host(kept, 4, queue()) == ramp(4, 1));
}

BOOST_AUTO_TEST_CASE(algorithms_work_on_kilns_own_arrays) {
    kiln::array<float> m{{0, 1, 2}, {3, 4, 5}};
    bc::command_queue own = kiln::queue_of(m);
    m += 10;
    const auto [first, last] = kiln::iterators_of(m(1));
    bc::reverse(first, last, own);
    m += 10;
    const bc::buffer memory = kiln::buffer_of(m);
    BOOST_TEST(on_host(memory, 6, own) == (std::vector<float>{20, 21, 22, 25, 24, 23}));

    // The buffer is the user's now too, so no new array may take it over.
    m = {};
    const auto next = kiln::zeros<float>({2, 3});
    BOOST_TEST(on_host(memory, 2, own) == ramp(2, 20));
    BOOST_TEST(kiln::buffer_of(m).get() == nullptr);
    BOOST_TEST((kiln::iterators_of(m).first == kiln::iterators_of(m).second));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::buffer_of(next(1)); }, "iterators_of"));
    BOOST_TEST(
        throws<kiln::value_error>([&] { (void)kiln::iterators_of(next(_, 0)); }, "contiguous"));
}

BOOST_AUTO_TEST_CASE(handing_over_does_not_wait_for_a_user_event) {
    auto idle = kiln::asarray(ramp(4));
    auto awaited = kiln::asarray(ramp(4));
    const kiln::user_event go;
    kiln::current_stream().wait(go);
    awaited += 1;
    bc::command_queue own = kiln::queue_of(idle);
    BOOST_TEST(on_host(kiln::buffer_of(idle), 4, own) == ramp(4));
    const bc::buffer memory = kiln::buffer_of(awaited);
    BOOST_TEST(on_host(memory, 4, own) == ramp(4));
    go.set();
    BOOST_TEST(on_host(memory, 4, own) == ramp(4, 1));
}

BOOST_AUTO_TEST_CASE(a_view_outlives_its_vector_and_empty_ones_work) {
    const auto v = as_view(on_device(ramp(3)), queue());
    BOOST_TEST(holds(v, ramp(3)));
    bc::vector<float> empty{queue().get_context()};
    add_scalar(empty, 1);
    BOOST_TEST(as_view(empty, queue()).shape() == kiln::shape{0});
}

BOOST_AUTO_TEST_CASE(vector_types_give_a_second_axis) {
    const bc::buffer memory = exact_buffer(ramp(8));
    const auto first = bc::make_buffer_iterator<bc::float2_>(memory, 1);
    const auto pairs = bc::make_strided_iterator(first, 2);
    const kiln::view<float> v = as_view(pairs, pairs + 2, queue());
    BOOST_TEST(v.shape() == (kiln::shape{2, 2}));
    BOOST_TEST(holds(v, {2, 3, 6, 7}));
}

BOOST_AUTO_TEST_CASE(host_memory_need_not_be_aligned) {
    std::vector<float> host = ramp(4098);
    bc::mapped_view<float> mapped{host.data() + 1, 4097, queue().get_context()};
    if (!kiln::current_context().device().is_gpu &&
        kiln::source(kiln::array<float>{1}).find("kernel void tiled") == std::string::npos) {
        BOOST_TEST(throws<kiln::value_error>([&] { (void)as_view(mapped, queue()); }, "aligned"));
        return;
    }
    as_view(mapped, queue()) += 1;
    BOOST_TEST(on_host(mapped.get_buffer(), 4097) == ramp(4097, 2));
}

BOOST_AUTO_TEST_CASE(views_of_one_buffer_overlap_safely_however_they_were_made) {
    const int skipped = static_cast<int>(
        queue().get_device().get_info<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 32);
    const int count = 50000;
    bc::buffer whole = exact_buffer(ramp(count + skipped));
    const auto part = [&](int first) {
        return whole.create_subbuffer(CL_MEM_READ_WRITE, first * sizeof(float),
                                      count * sizeof(float));
    };
    as_view<float>(part(skipped), queue()) = as_view<const float>(part(0).get(), queue());
    std::vector<float> expected = ramp(skipped);
    const std::vector<float> moved = ramp(count);
    expected.insert(expected.end(), moved.begin(), moved.end());
    BOOST_TEST(on_host(whole, expected.size()) == expected);

    // Bytes are widened in place, so that the writes run ahead of the reads.
    const auto bytes = as_view<std::uint8_t>(whole, queue())(slice(count));
    const auto floats = as_view<float>(whole, queue())(slice(count));
    const std::vector<std::uint8_t> before = kiln::to_vector(bytes);
    floats["..."] = bytes;
    BOOST_TEST(holds(floats, {before.begin(), before.end()}));
    const auto late_bytes = as_view<std::uint8_t>(whole, queue())(slice(2 * count, 3 * count));
    BOOST_TEST(throws<kiln::value_error>([&] { kiln::assign(std::tie(floats, late_bytes), 0, 0); },
                                         "overlap"));
}

BOOST_AUTO_TEST_CASE(a_write_preserves_expressions_that_read_its_bytes_as_another_type) {
    const bc::buffer whole = exact_buffer(std::vector<float>(8));
    const auto bytes = as_view<std::uint8_t>(whole, queue());
    const auto elsewhere = bytes["4:8"] + 1;
    const auto beneath = bytes["16:20"] + 1;
    as_view<std::int32_t>(whole, queue())["4:8"] = 0x02020202;
    BOOST_TEST(holds(elsewhere, {1, 1, 1, 1}));
    BOOST_TEST(holds(beneath, {1, 1, 1, 1}));
    BOOST_TEST(holds(bytes["16:20"] + 1, {3, 3, 3, 3}));
}

BOOST_AUTO_TEST_CASE(lending_a_buffer_preserves_expressions_and_keeps_the_array_in_it) {
    const kiln::scope on{kiln::context_of(queue())};
    kiln::array<float> a{1, 2, 3};
    const auto before = a + 1;
    const bc::buffer lent = kiln::buffer_of(a);
    const float nine = 9;
    queue().enqueue_write_buffer(lent, 0, sizeof nine, &nine);
    BOOST_TEST(holds(before, {2, 3, 4}));
    const auto between = a + 1;
    a = a["::-1"] + 1;
    BOOST_TEST((on_host(lent, 3) == std::vector<float>{4, 3, 10}));
    a = kiln::array<float>{5, 6, 7};
    BOOST_TEST((on_host(lent, 3) == std::vector<float>{5, 6, 7}));
    BOOST_TEST(holds(between, {10, 3, 4}));
}

BOOST_AUTO_TEST_CASE(no_kernel_reads_past_a_buffer_of_exact_size) {
    for (const int count : {1, 7, 67}) {
        const bc::buffer memory = exact_buffer(ramp(count));
        const auto v = as_view<float>(memory, queue());
        v += 1;
        BOOST_TEST(kiln::max(v).item() == static_cast<float>(count));
        BOOST_TEST(on_host(memory, count) == ramp(count, 1));
    }
}

BOOST_AUTO_TEST_CASE(mistakes_are_refused) {
    const auto refused = [](const auto& action, const char* reason) {
        return throws<kiln::value_error>(action, reason);
    };
    bc::vector<float> a = on_device(ramp(4));
    bc::vector<float> b = on_device(ramp(4));
    const bc::buffer constants = exact_buffer(ramp(4), CL_MEM_READ_ONLY);
    BOOST_TEST(refused([&] { (void)as_view(a.end(), a.begin(), queue()); }, "before the first"));
    BOOST_TEST(refused([&] { (void)as_view(a.begin(), b.end(), queue()); }, "one buffer"));
    BOOST_TEST(refused([&] { (void)as_view(a.begin(), a.end() + 1000, queue()); }, "(1004,)"));
    BOOST_TEST(refused([&] { (void)as_view(a, bc::command_queue{}); }, "the queue is null"));
    BOOST_TEST(refused([&] { (void)as_view<float>(bc::buffer{}, queue()); }, "null"));
    BOOST_TEST(refused([&] { (void)as_view(a, kiln::queue_of(kiln::current_context())); },
                       "another OpenCL context"));
    BOOST_TEST(refused([&] { (void)as_view<float>(constants, queue()); }, "CL_MEM_READ_ONLY"));
    BOOST_TEST(holds(as_view<const float>(constants, queue()), ramp(4)));
}
