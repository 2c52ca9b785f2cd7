// DLPack tensors, in and out.
#include <complex>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include <dlpack/dlpack.h>

#include <kiln/compute.hpp>

#include "support/checks.hpp"

using kiln::array;
using kiln::from_dlpack;
using kiln_test::holds;
using kiln_test::throws;

namespace {

/// A tensor of int32 from another library, which counts the calls of its deleter.
struct foreign_tensor {
    foreign_tensor(void* data, DLDeviceType device, std::vector<std::int64_t> given_shape,
                   std::vector<std::int64_t> given_strides = {}, std::uint64_t first = 0)
        : shape{std::move(given_shape)}, strides{std::move(given_strides)} {
        managed.dl_tensor = {data,
                             {device, 0},
                             static_cast<int>(shape.size()),
                             {kDLInt, 32, 1},
                             shape.data(),
                             strides.empty() ? nullptr : strides.data(),
                             first * sizeof(int)};
        managed.manager_ctx = this;
        managed.deleter = [](DLManagedTensor* self) {
            ++static_cast<foreign_tensor*>(self->manager_ctx)->deletions;
        };
    }

    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides;
    DLManagedTensor managed{};
    int deletions = 0;
};

std::vector<int> numbers() { return {0, 1, 2, 3, 4, 5}; }

boost::compute::buffer numbers_on_device() {
    return {kiln::queue_of(kiln::current_context()).get_context(), 6 * sizeof(int),
            CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, numbers().data()};
}

template <class T>
void check_host_round_trip(int code) {
    const std::vector<T> values{T(1), T(0), T(1)};
    DLManagedTensor* const out = kiln::to_dlpack(kiln::asarray(values), kiln::dlpack_memory::host);
    BOOST_TEST(int{out->dl_tensor.dtype.code} == code);
    BOOST_TEST(out->dl_tensor.dtype.bits == 8 * sizeof(T));
    BOOST_TEST((kiln::to_vector(from_dlpack<T>(out)) == values));
}

} // namespace

BOOST_AUTO_TEST_CASE(host_and_opencl_tensors_may_have_any_strides_and_compile_once) {
    struct example {
        std::vector<std::int64_t> shape;
        std::vector<std::int64_t> strides;
        std::uint64_t first;
        std::vector<int> expected;
    };
    std::vector<int> host = numbers();
    const boost::compute::buffer device = numbers_on_device();
    const kiln::compile_counter counter;
    for (const auto& [shape, strides, first, expected] :
         std::vector<example>{{{2, 3}, {}, 0, numbers()},
                              {{3, 2}, {1, 3}, 0, {0, 3, 1, 4, 2, 5}},
                              {{2, 2}, {-3, 1}, 4, {4, 5, 1, 2}},
                              {{2, 1, 2}, {0, INT64_MAX, 2}, 1, {1, 3, 1, 3}},
                              {{}, {}, 5, {5}},
                              {{0, 4}, {}, 0, {}}}) {
        for (const bool is_host : {true, false}) {
            foreign_tensor tensor{is_host ? static_cast<void*>(host.data()) : device.get(),
                                  is_host ? kDLCPU : kDLOpenCL, shape, strides, first};
            {
                const auto v = from_dlpack<const int>(&tensor.managed);
                BOOST_TEST(v.shape() == kiln::shape(shape));
                BOOST_TEST(holds(v, expected));
            }
            BOOST_TEST(tensor.deletions == 1);
        }
    }
    BOOST_TEST(counter.shapes() == 1);
}

BOOST_AUTO_TEST_CASE(an_opencl_tensor_is_shared_and_lives_as_long_as_any_view_of_it) {
    const boost::compute::buffer memory = numbers_on_device();
    foreign_tensor odd{memory.get(), kDLOpenCL, {3}, {2}, 1};
    foreign_tensor all{memory.get(), kDLOpenCL, {6}};
    std::optional<kiln::view<int>> reader = from_dlpack<int>(&all.managed)["::-1"];
    from_dlpack<int>(&odd.managed) *= 10;
    BOOST_TEST(holds(*reader, {50, 4, 30, 2, 10, 0}));
    BOOST_TEST(all.deletions == 0);
    reader.reset();
    BOOST_TEST(all.deletions == 1);
    BOOST_TEST(odd.deletions == 1);
}

BOOST_AUTO_TEST_CASE(an_exported_view_describes_its_storage_and_keeps_it) {
    array<int> m = kiln::asarray(numbers(), {2, 3});
    m *= 10;
    DLManagedTensor* const out = kiln::to_dlpack(m["::-1, 1:"]);
    const DLTensor& tensor = out->dl_tensor;
    BOOST_TEST(tensor.device.device_type == kDLOpenCL);
    BOOST_TEST(tensor.data == kiln::buffer_of(m).get());
    BOOST_TEST(tensor.byte_offset == 16U);
    BOOST_TEST(std::vector(tensor.shape, tensor.shape + tensor.ndim) ==
               (std::vector<std::int64_t>{2, 2}));
    BOOST_TEST(std::vector(tensor.strides, tensor.strides + 2) ==
               (std::vector<std::int64_t>{-3, 1}));
    const kiln::view<int> same = m;
    m = {};
    const kiln::scope elsewhere{kiln::context{}};
    from_dlpack<int>(out) *= 10;
    BOOST_TEST(holds(same, {0, 100, 200, 30, 400, 500}));
}

BOOST_AUTO_TEST_CASE(what_is_read_only_is_exported_as_a_copy) {
    const array<int> a{1, 2};
    from_dlpack<int>(kiln::to_dlpack(a)) *= 10;
    BOOST_TEST(holds(a, {1, 2}));
    BOOST_TEST(holds(from_dlpack<int>(kiln::to_dlpack(a * 10)), {10, 20}));
    BOOST_TEST(from_dlpack<int>(kiln::to_dlpack(array<int>{})).shape() == kiln::shape{0});
}

BOOST_AUTO_TEST_CASE(an_empty_tensor_has_no_data) {
    array<int> a{1, 2, 3};
    for (const auto where : {kiln::dlpack_memory::host, kiln::dlpack_memory::device}) {
        DLManagedTensor* const out = kiln::to_dlpack(a["2:2"], where);
        BOOST_TEST((out->dl_tensor.data == nullptr && out->dl_tensor.byte_offset == 0));
        BOOST_TEST(from_dlpack<int>(out).shape() == kiln::shape{0});
    }
}

BOOST_AUTO_TEST_CASE(a_host_export_is_an_aligned_copy_in_c_order) {
    DLManagedTensor* const out = kiln::to_dlpack(kiln::transpose(kiln::asarray(numbers(), {2, 3})),
                                                 kiln::dlpack_memory::host);
    const auto* const first = static_cast<const int*>(out->dl_tensor.data);
    BOOST_TEST(out->dl_tensor.device.device_type == kDLCPU);
    BOOST_TEST(reinterpret_cast<std::uintptr_t>(first) % 256 == 0U);
    BOOST_TEST(std::vector(first, first + 6) == (std::vector{0, 3, 1, 4, 2, 5}));
    out->deleter(out);
    check_host_round_trip<bool>(6);
    check_host_round_trip<std::uint16_t>(kDLUInt);
    check_host_round_trip<std::int64_t>(kDLInt);
    check_host_round_trip<kiln::half>(kDLFloat);
    check_host_round_trip<std::complex<float>>(kDLComplex);
}

BOOST_AUTO_TEST_CASE(a_refused_tensor_stays_the_callers) {
    std::vector<int> host = numbers();
    const boost::compute::buffer device = numbers_on_device();
    const auto refused = [](foreign_tensor&& tensor, const char* reason) {
        auto verdict =
            throws<kiln::error>([&] { (void)from_dlpack<int>(&tensor.managed); }, reason);
        BOOST_TEST(tensor.deletions == 0);
        return verdict;
    };
    BOOST_TEST(refused({host.data(), kDLCUDA, {6}}, "device of type 2"));
    BOOST_TEST(refused({nullptr, kDLCPU, {6}}, "has no data"));
    BOOST_TEST(refused({host.data(), kDLCPU, {-6}}, "from_dlpack"));
    BOOST_TEST(refused({host.data(), kDLCPU, std::vector<std::int64_t>(17, 1)}, "17 axes"));
    BOOST_TEST(refused({host.data(), kDLCPU, {INT64_MAX, 2}}, "no array can have"));
    BOOST_TEST(refused({host.data(), kDLCPU, {3}, {INT64_MIN}}, "impossible strides"));
    BOOST_TEST(refused({device.get(), kDLOpenCL, {6}, {}, 1}, "does not fit a buffer of 6 int32"));
    BOOST_TEST(refused({device.get(), kDLOpenCL, {2}, {-1}}, "does not fit"));
    BOOST_TEST(refused({device.get(), kDLOpenCL, {2, 2}, {1, 1}}, "read-only"));

    foreign_tensor tensor{host.data(), kDLCPU, {6}};
    const auto as_floats = [&] { (void)from_dlpack<float>(&tensor.managed); };
    BOOST_TEST(throws<kiln::value_error>(as_floats, "holds int32, not float32"));
    tensor.managed.dl_tensor.dtype = {kDLBfloat, 16, 1};
    BOOST_TEST(throws<kiln::value_error>(as_floats, "type code 4 with 16 bits"));
    BOOST_TEST(throws<kiln::value_error>([] { (void)from_dlpack<int>(nullptr); }, "null"));
}
