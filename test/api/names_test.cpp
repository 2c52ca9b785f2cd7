// Every function that the Python array API standard (2025.12) puts in its main namespace and in its
// FFT extension. One that kiln lacks, or that refuses the standard's arguments, stops the build.
#include <complex>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

#include "support/checks.hpp"

using kiln::_;

namespace {

struct operands {
    kiln::array<float> x;
    kiln::array<int> n;
    kiln::array<bool> mask;
    kiln::array<std::complex<float>> z;
};

/// The calls are compiled and linked. Other tests run them.
using call_list = std::map<std::string, void (*)(operands&)>;

#define CALL(name, ...)                                                                            \
    {                                                                                              \
        #name, []([[maybe_unused]] operands& in) { (void)kiln::name __VA_ARGS__; }                 \
    }
#define OF_FLOAT(name) CALL(name, (in.x))
#define OF_FLOATS(name) CALL(name, (in.x, in.x))
#define OF_INTEGERS(name) CALL(name, (in.n, in.n))
#define REDUCTION(name) CALL(name, (in.x, 0, kiln::keepdims))
#define TRANSFORM(name, ...)                                                                       \
    {                                                                                              \
        #name, []([[maybe_unused]] operands& in) { (void)kiln::fft::name(__VA_ARGS__); }           \
    }

// clang-format off
call_list main_namespace() {
    return {
        // Making arrays.
        CALL(empty, <int>({2})), CALL(zeros, <int>({2})), CALL(ones, <int>({2})),
        CALL(full, <int>({2}, 7)), CALL(empty_like, <int>(in.x)), CALL(zeros_like, <int>(in.x)),
        CALL(ones_like, <int>(in.x)), CALL(full_like, <int>(in.x, 7)), CALL(arange, <int>(1, 9, 2)),
        CALL(linspace, <float>(0, 1, 8, false)), CALL(eye, <int>(2, 3, 1)), CALL(asarray, <int>(in.x)),
        CALL(meshgrid, (in.x, in.x, kiln::indexing::ij)), CALL(from_dlpack, <int>(nullptr)),
        CALL(tril, (in.x, 1)), CALL(triu, (in.x, 1)),
        // Types.
        CALL(astype, <int>(in.x)), CALL(finfo, <float>()), CALL(iinfo, <int>()),
        CALL(can_cast, <int, double>()), CALL(isdtype, <int>("integral")),
        CALL(result_type, <int, float>{}),
        // Arithmetic.
        OF_FLOATS(add), OF_FLOATS(subtract), OF_FLOATS(multiply), OF_FLOATS(divide),
        OF_FLOATS(floor_divide), OF_FLOATS(remainder), OF_FLOATS(pow), OF_FLOAT(negative),
        OF_FLOAT(positive), OF_FLOAT(abs), OF_FLOAT(sign), OF_FLOAT(square), OF_FLOAT(reciprocal),
        OF_FLOATS(maximum), OF_FLOATS(minimum), CALL(clip, (in.x, _, 1)),
        CALL(real, (in.z)), CALL(imag, (in.z)), CALL(conj, (in.z)),
        OF_FLOAT(ceil), OF_FLOAT(floor), OF_FLOAT(trunc), OF_FLOAT(round),
        OF_FLOATS(copysign), OF_FLOATS(nextafter),
        // Powers and angles.
        OF_FLOAT(sqrt), OF_FLOATS(hypot), OF_FLOAT(exp), OF_FLOAT(expm1), OF_FLOAT(log),
        OF_FLOAT(log1p), OF_FLOAT(log2), OF_FLOAT(log10), OF_FLOATS(logaddexp),
        OF_FLOAT(sin), OF_FLOAT(cos), OF_FLOAT(tan), OF_FLOAT(sinh), OF_FLOAT(cosh), OF_FLOAT(tanh),
        OF_FLOAT(asin), OF_FLOAT(acos), OF_FLOAT(atan), OF_FLOAT(asinh), OF_FLOAT(acosh),
        OF_FLOAT(atanh), OF_FLOATS(atan2),
        // Bits and truth values.
        OF_INTEGERS(bitwise_and), OF_INTEGERS(bitwise_or), OF_INTEGERS(bitwise_xor),
        OF_INTEGERS(bitwise_left_shift), OF_INTEGERS(bitwise_right_shift), CALL(bitwise_invert, (in.n)),
        OF_FLOATS(equal), OF_FLOATS(not_equal), OF_FLOATS(less), OF_FLOATS(less_equal),
        OF_FLOATS(greater), OF_FLOATS(greater_equal), OF_FLOAT(isfinite), OF_FLOAT(isinf),
        OF_FLOAT(isnan), OF_FLOAT(signbit), CALL(logical_not, (in.mask)),
        CALL(logical_and, (in.mask, true)), CALL(logical_or, (in.mask, true)),
        CALL(logical_xor, (in.mask, true)), CALL(where, (in.mask, in.x, 0)),
        // Rearranging.
        CALL(reshape, (in.x, {2}, kiln::no_copy)), CALL(permute_dims, (in.x, {1, 0})),
        OF_FLOAT(matrix_transpose), CALL(moveaxis, (in.x, {0, 1}, {1, 0})), CALL(flip, (in.x, {0, 1})),
        CALL(expand_dims, (in.x, {0, 1})), CALL(squeeze, (in.x, {0, 1})),
        CALL(broadcast_to, (in.x, {2})), CALL(broadcast_arrays, (in.x, in.n)),
        CALL(broadcast_shapes, ({2, 1}, {3})), CALL(concat, ({in.x, in.x}, _)),
        CALL(stack, ({in.x, in.x}, 1)), CALL(unstack, (in.x, 1)), CALL(tile, (in.x, {2, 1})),
        CALL(repeat, (in.x, in.n, 0)), CALL(roll, (in.x, {1, 2}, {0, 1})),
        CALL(take, (in.x, in.n, 0)), CALL(take_along_axis, (in.x, in.n, 0)),
        // Reducing and contracting.
        CALL(sum, <double>(in.x, {0, 1}, kiln::keepdims)), CALL(prod, <double>(in.x, {0, 1}, kiln::keepdims)),
        CALL(var, (in.x, 0, kiln::correction{1})), CALL(std, (in.x, 0, kiln::correction{1})),
        REDUCTION(mean), REDUCTION(min), REDUCTION(max), REDUCTION(argmin), REDUCTION(argmax),
        REDUCTION(any), REDUCTION(all), REDUCTION(count_nonzero),
        OF_FLOATS(matmul), CALL(tensordot, (in.x, in.x, {0}, {1})), CALL(vecdot, (in.x, in.x, -1)),
        // Scanning, sorting and searching.
        CALL(cumulative_sum, <double>(in.x, 0, kiln::include_initial)),
        CALL(cumulative_prod, <double>(in.x, 0, kiln::include_initial)),
        CALL(diff, (in.x, 2, 0, in.x, in.x)), CALL(sort, (in.x, 0, kiln::descending)),
        CALL(argsort, (in.x, 0, kiln::descending)), OF_FLOAT(nonzero), CALL(isin, (in.n, in.n, true)),
        CALL(searchsorted, (in.x, 1, kiln::side::right, in.n)), OF_FLOAT(unique_values),
        OF_FLOAT(unique_counts), OF_FLOAT(unique_inverse), OF_FLOAT(unique_all),
    };
}

call_list fft_extension() {
    using kiln::fft::norm;
    return {
        TRANSFORM(fft, in.z, 8, 0, norm::ortho), TRANSFORM(ifft, in.z, 8, 0, norm::ortho),
        TRANSFORM(rfft, in.x, 8, 0, norm::ortho), TRANSFORM(irfft, in.z, 8, 0, norm::ortho),
        TRANSFORM(hfft, in.z, 8, 0, norm::ortho), TRANSFORM(ihfft, in.x, 8, 0, norm::ortho),
        TRANSFORM(fftn, in.z, {8, 8}, {0, 1}, norm::ortho), TRANSFORM(ifftn, in.z, {8, 8}, {0, 1}, norm::ortho),
        TRANSFORM(rfftn, in.x, {8, 8}, {0, 1}, norm::ortho), TRANSFORM(irfftn, in.z, {8, 8}, {0, 1}, norm::ortho),
        TRANSFORM(fftfreq, 8, 0.5), TRANSFORM(rfftfreq, 8, 0.5),
        TRANSFORM(fftshift, in.x, {0, 1}), TRANSFORM(ifftshift, in.x, {0, 1}),
    };
}
// clang-format on

/// Passes if some page has `name` at the start of a piece of code, as a whole word.
bool is_in(const std::string& manual, const std::string& name) {
    for (const char* const before : {"`", "`fft::"}) {
        for (const char after : {'`', '(', '<'}) {
            if (manual.find(before + name + after) != std::string::npos) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

BOOST_AUTO_TEST_CASE(the_lists_have_as_many_different_names_as_the_standard) {
    BOOST_TEST(main_namespace().size() == 135U);
    BOOST_TEST(fft_extension().size() == 14U);
}

BOOST_AUTO_TEST_CASE(the_manual_names_each_function) {
    std::string manual;
    for (const auto& entry : std::filesystem::directory_iterator{KILN_MANUAL}) {
        if (entry.path().extension() == ".md") {
            std::ifstream page{entry.path()};
            manual.append(std::istreambuf_iterator<char>{page}, {});
        }
    }
    for (const call_list& list : {main_namespace(), fft_extension()}) {
        for (const auto& [name, call] : list) {
            BOOST_TEST(is_in(manual, name), name << " is not in the manual");
        }
    }
}
