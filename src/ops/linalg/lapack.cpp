#include "ops/linalg/lapack.hpp"

#ifdef KILN_WITH_LAPACK

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <new>
#include <tuple>
#include <vector>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include <kiln/error.hpp>

#include "cache/tally.hpp"
#include "device/host_call.hpp"
#include "ir/matrix_site.hpp"
#include "support/text.hpp"

/// The routine for elements of type `T`, given its names for real and for complex elements.
#define KILN_LAPACK_PAIR(real, complex)                                                            \
    std::get<number_of<T>>(                                                                        \
        std::tuple{&LAPACKE_s##real, &LAPACKE_d##real, &LAPACKE_c##complex, &LAPACKE_z##complex})
#define KILN_LAPACK(name) KILN_LAPACK_PAIR(name, name)

namespace kiln::detail::algebra {

namespace {

using ir::matrix_fault;
using runtime::argument;

template <class T>
constexpr int number_of = static_cast<int>(dtype_of<T>) - static_cast<int>(dtype::float32);

template <class T>
using real_of = type_of<real_type(dtype_of<T>)>;

constexpr int fortran_order = LAPACK_COL_MAJOR;

lapack_int narrowed(const stack_job& job, std::int64_t size) {
    if (size > std::numeric_limits<lapack_int>::max()) {
        fail<value_error>(job.operation(), ": the matrices need ", size,
                          " elements, and LAPACK counts only to ",
                          std::numeric_limits<lapack_int>::max());
    }
    return static_cast<lapack_int>(size);
}

matrices fortran_temporary(const stack_job& job, std::int64_t count, std::int64_t height,
                           std::int64_t width) {
    return job.temporary(count, width, height).transposed();
}

matrices fortran_copy(const stack_job& job, const matrices& source, kept parts = kept::all) {
    const matrices copy = fortran_temporary(job, source.count, source.rows, source.columns);
    job.copy(source, copy, parts);
    return copy;
}

/// The fault that a routine's `info` stands for. A positive one means `failure`, and a negative one
/// comes from the routines that check their input for NaNs.
matrix_fault finding(lapack_int info, matrix_fault failure) noexcept {
    if (info == LAPACK_WORK_MEMORY_ERROR) {
        return matrix_fault::no_workspace;
    }
    return info == 0 ? matrix_fault::none : info > 0 ? failure : matrix_fault::not_finite;
}

template <class T>
bool all_finite(const T* first, std::int64_t count) noexcept {
    return std::all_of(first, first + count, [](const T& x) {
        return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
    });
}

/// Where one matrix of each stack starts. It is null for an empty stack.
struct addresses {
    runtime::host_addresses all{};

    template <class T>
    [[nodiscard]] T* get(std::size_t number) const noexcept {
        return static_cast<T*>(all[number]);
    }
};

template <class Routine>
matrix_fault call_typed(dtype type, const Routine& routine, const addresses& at) noexcept try {
    switch (type) {
    case dtype::float32:
        return routine(float{}, at);
    case dtype::float64:
        return routine(double{}, at);
    case dtype::complex64:
        return routine(std::complex<float>{}, at);
    default:
        return routine(std::complex<double>{}, at);
    }
} catch (const std::bad_alloc&) {
    return matrix_fault::no_workspace;
}

/// Calls `routine` on the host for each matrix of the stacks, which must start their storage. It
/// gets a dummy value of the job's type, and the addresses in `inputs` and then in `outputs`. It
/// may overwrite the inputs. A fault that it returns is logged, and spoils the last three stacks.
template <class Routine>
void for_each_matrix(const stack_job& job, std::vector<matrices> inputs,
                     const std::vector<matrices>& outputs, const Routine& routine) {
    const std::int64_t count = inputs[0].count;
    const std::size_t input_count = inputs.size();
    std::vector<matrices> stacks = std::move(inputs);
    stacks.insert(stacks.end(), outputs.begin(), outputs.end());

    const storage_ptr findings = job.context().allocate(job.operation(), count);
    std::vector<argument> buffers{argument::output(findings.get(), count)};
    std::vector<std::int64_t> steps;
    std::array<argument, 3> results;
    results.fill(argument::buffer(nullptr));
    for (const matrices& one : stacks) {
        const bool is_input = steps.size() < input_count;
        buffers.push_back(one.empty() ? buffers[0] : (is_input ? to_update : to_write)(one)[0]);
        results[steps.size() % results.size()] = to_update(one)[0];
        steps.push_back(one.empty() ? -1 : one.next * size_of(one.type));
    }
    runtime::call_on_host(
        job.context(), buffers,
        [routine, steps, count, type = job.type()](const runtime::host_addresses& memory) {
            for (std::int64_t matrix = 0; matrix < count; ++matrix) {
                addresses at;
                for (std::size_t i = 0; i < steps.size(); ++i) {
                    auto* const first = static_cast<std::byte*>(memory[i + 1]);
                    at.all[i] = steps[i] < 0 ? nullptr : first + matrix * steps[i];
                }
                static_cast<matrix_fault*>(memory[0])[matrix] = call_typed(type, routine, at);
            }
        });
    cache::count_launch();
    launch_with(job.copier(), "log_findings", job.copier().groups_for_each(count), count,
                plan::input(findings), results, job.faults());
}

void solve(const stack_job& job, const matrices& a, const matrices& b, const matrices& x) {
    const lapack_int n = narrowed(job, a.rows);
    // In Fortran's order, the right-hand sides of all systems that share `a` form one matrix.
    const lapack_int width = narrowed(job, x.count / a.count * x.columns);
    const matrices sides = fortran_temporary(job, x.count, n, x.columns);
    if (b.empty()) {
        job.set_identity(sides);
    } else {
        job.copy(b, sides);
    }
    for_each_matrix(job, {fortran_copy(job, a), sides}, {}, [=]<class T>(T, const addresses& at) {
        std::vector<lapack_int> order(n);
        const lapack_int info = KILN_LAPACK(gesv_work)(fortran_order, n, width, at.get<T>(0), n,
                                                       order.data(), at.get<T>(1), n);
        if (info != 0) {
            std::fill_n(at.get<T>(1), std::int64_t{n} * width,
                        std::numeric_limits<real_of<T>>::quiet_NaN());
        }
        return finding(info, matrix_fault::singular);
    });
    job.copy(sides, x);
}

void find_pivots(const stack_job& job, const matrices& a, const matrices& pivots) {
    const lapack_int n = narrowed(job, a.rows);
    for_each_matrix(job, {fortran_copy(job, a)}, {pivots}, [=]<class T>(T, const addresses& at) {
        std::vector<lapack_int> order(n);
        KILN_LAPACK(getrf_work)(fortran_order, n, n, at.get<T>(0), n, order.data());
        for (std::int64_t k = 0; k < n; ++k) {
            const T pivot = at.get<T>(0)[k * n + k];
            at.get<T>(1)[k] = order[k] == k + 1 ? pivot : -pivot;
        }
        return matrix_fault::none;
    });
}

void solve_triangular(const stack_job& job, const matrices& a, kept triangle, bool is_unit,
                      const matrices& b, const matrices& x) {
    const lapack_int n = narrowed(job, a.rows);
    const lapack_int width = narrowed(job, x.count / a.count * x.columns);
    const matrices sides = fortran_copy(job, b);
    for_each_matrix(
        job, {fortran_copy(job, a, triangle), sides}, {}, [=]<class T>(T, const addresses& at) {
            return finding(KILN_LAPACK(trtrs_work)(
                               fortran_order, triangle == kept::lower ? 'L' : 'U', 'N',
                               is_unit ? 'U' : 'N', n, width, at.get<T>(0), n, at.get<T>(1), n),
                           matrix_fault::singular);
        });
    job.copy(sides, x);
}

void cholesky(const stack_job& job, const matrices& factor) {
    const lapack_int n = narrowed(job, factor.rows);
    const char triangle = factor.down == 1 ? 'L' : 'U';
    for_each_matrix(job, {factor}, {}, [=]<class T>(T, const addresses& at) {
        const lapack_int info =
            KILN_LAPACK(potrf_work)(fortran_order, triangle, n, at.get<T>(0), n);
        // OpenBLAS takes the root of a NaN, which then reaches the last element.
        const bool is_nan = std::isnan(std::real(at.get<T>(0)[std::int64_t{n} * n - 1]));
        return finding(is_nan ? n : info, matrix_fault::indefinite);
    });
}

/// Calls `routine` once to ask for the size of its workspace, and again with that.
template <class T, class Routine>
void with_workspace(const Routine& routine) {
    T wanted{};
    routine(&wanted, -1);
    std::vector<T> workspace(static_cast<std::size_t>(std::real(wanted)) + 1);
    routine(workspace.data(), static_cast<lapack_int>(workspace.size()));
}

void qr(const stack_job& job, const matrices& a, const matrices& q, const matrices& r) {
    const lapack_int m = narrowed(job, a.rows);
    const lapack_int n = narrowed(job, a.columns);
    const lapack_int width = narrowed(job, q.columns);
    const matrices work = fortran_copy(job, a);
    const matrices own_q = fortran_temporary(job, a.count, m, width);
    for_each_matrix(job, {work}, {own_q}, [=]<class T>(T, const addresses& at) {
        const lapack_int steps = std::min(m, n);
        std::vector<T> tau(steps);
        with_workspace<T>([&](T* room, lapack_int size) {
            KILN_LAPACK(geqrf_work)(fortran_order, m, n, at.get<T>(0), m, tau.data(), room, size);
        });
        if (width > 0) {
            std::copy_n(at.get<T>(0), std::int64_t{m} * steps, at.get<T>(1));
            with_workspace<T>([&](T* room, lapack_int size) {
                KILN_LAPACK_PAIR(orgqr_work, ungqr_work)
                (fortran_order, m, width, steps, at.get<T>(1), m, tau.data(), room, size);
            });
        }
        return matrix_fault::none;
    });
    job.copy(work, r, kept::upper);
    job.copy(own_q, q);
}

void eigh(const stack_job& job, const matrices& a, const matrices& values,
          const matrices& vectors) {
    narrowed(job, 3 * a.rows * a.rows);
    const auto n = static_cast<lapack_int>(a.rows);
    const char task = vectors.empty() ? 'N' : 'V';
    const matrices work = fortran_copy(job, a, kept::lower);
    for_each_matrix(job, {work}, {values}, [=]<class T>(T, const addresses& at) {
        if (!all_finite(at.get<T>(0), n * n)) {
            return matrix_fault::not_finite;
        }
        return finding(KILN_LAPACK_PAIR(syevd, heevd)(fortran_order, task, 'L', n, at.get<T>(0), n,
                                                      at.get<real_of<T>>(1)),
                       matrix_fault::no_convergence);
    });
    job.copy(work, vectors);
}

/// `vectors` may be null. A real matrix has pairs of conjugate eigenvectors, and LAPACK gives the
/// real and the imaginary part of each pair as two columns.
template <class T>
lapack_int geev(lapack_int n, T* a, std::complex<real_of<T>>* values,
                std::complex<real_of<T>>* vectors) {
    const char task = vectors != nullptr ? 'V' : 'N';
    std::vector<T> columns(vectors != nullptr ? n * n : 1);
    lapack_int info = 0;
    if constexpr (complex_number<T>) {
        info = KILN_LAPACK(geev)(fortran_order, 'N', task, n, a, n, values, nullptr, 1,
                                 columns.data(), n);
    } else {
        std::vector<T> real(n);
        std::vector<T> imaginary(n);
        info = KILN_LAPACK(geev)(fortran_order, 'N', task, n, a, n, real.data(), imaginary.data(),
                                 nullptr, 1, columns.data(), n);
        std::ranges::transform(real, imaginary, values, [](T x, T y) {
            return std::complex{x, y};
        });
    }
    for (lapack_int j = 0; info == 0 && vectors != nullptr && j < n; ++j) {
        for (lapack_int i = 0; i < n; ++i) {
            const T* const own = &columns[j * n + i];
            vectors[i * n + j] = *own;
            if constexpr (!complex_number<T>) {
                if (values[j].imag() != 0) {
                    vectors[i * n + j] = values[j].imag() > 0 ? std::complex{*own, own[n]}
                                                              : std::complex{own[-n], -*own};
                }
            }
        }
    }
    return info;
}

void eig(const stack_job& job, const matrices& a, const matrices& values, const matrices& vectors) {
    narrowed(job, a.rows * a.rows);
    const auto n = static_cast<lapack_int>(a.rows);
    for_each_matrix(
        job, {fortran_copy(job, a)}, {values, vectors}, [=]<class T>(T, const addresses& at) {
            using complex = std::complex<real_of<T>>;
            if (!all_finite(at.get<T>(0), n * n)) {
                return matrix_fault::not_finite;
            }
            return finding(geev(n, at.get<T>(0), at.get<complex>(1), at.get<complex>(2)),
                           matrix_fault::no_convergence);
        });
}

void svd(const stack_job& job, const matrices& a, const matrices& u, const matrices& values,
         const matrices& vh) {
    narrowed(job, a.columns * (5 * a.columns + 8) + a.rows);
    const auto m = static_cast<lapack_int>(a.rows);
    const auto n = static_cast<lapack_int>(a.columns);
    const char task = u.empty() ? 'N' : u.columns > n ? 'A' : 'S';
    const matrices own_u = fortran_temporary(job, a.count, m, u.columns);
    const matrices own_vh = fortran_temporary(job, a.count, vh.rows, n);
    for_each_matrix(job, {fortran_copy(job, a)}, {own_u, values, own_vh},
                    [=]<class T>(T, const addresses& at) {
                        if (!all_finite(at.get<T>(0), std::int64_t{m} * n)) {
                            return matrix_fault::not_finite;
                        }
                        return finding(KILN_LAPACK(gesdd)(fortran_order, task, m, n, at.get<T>(0),
                                                          m, at.get<real_of<T>>(2), at.get<T>(1), m,
                                                          at.get<T>(3), n),
                                       matrix_fault::no_convergence);
                    });
    job.copy(own_u, u);
    job.copy(own_vh, vh);
}

} // namespace

const lapack_routines* lapack() noexcept {
    static constexpr lapack_routines all{solve, find_pivots, solve_triangular, cholesky, qr, eigh,
                                         eig,   svd};
    return &all;
}

} // namespace kiln::detail::algebra

#else

const kiln::detail::algebra::lapack_routines* kiln::detail::algebra::lapack() noexcept {
    return nullptr;
}

#endif
