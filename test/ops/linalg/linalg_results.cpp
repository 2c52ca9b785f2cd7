// kiln's side of with_numpy.py. Usage: linalg_results FOLDER HAS_LAPACK
#include <complex>
#include <filesystem>
#include <limits>
#include <string>

#include <kiln/kiln.hpp>

namespace linalg = kiln::linalg;
using kiln::einsum;

namespace {

template <class T>
class results {
public:
    explicit results(std::filesystem::path folder) : folder_{std::move(folder)} {}

    void save_factorizations(bool has_lapack) const {
        const auto square = load("square");
        const auto definite = load("definite");
        const auto tall = load("tall");
        const auto sides = load("sides");
        save("solve", linalg::solve(square, sides));
        save("inv", linalg::inv(square));
        save("det", linalg::det(square));
        save("sign", linalg::slogdet(square).sign);
        save("logabsdet", linalg::slogdet(square).logabsdet);
        save("cholesky", linalg::cholesky(definite));
        save("cholesky_upper", linalg::cholesky(definite, linalg::upper));
        save("eigvalsh", linalg::eigvalsh(square, linalg::upper));
        save("q", linalg::qr(tall).q);
        save("r", linalg::qr(tall).r);
        save("svdvals", linalg::svdvals(tall));
        save("pinv", linalg::pinv(tall, linalg::rtol(0.5)));
        save("matrix_rank", linalg::matrix_rank(tall, linalg::rtol(0.5)));
        const auto fit = linalg::lstsq(tall(0), sides(0, kiln::_, 0));
        save("lstsq", fit.x);
        save("residuals", fit.residuals);
        save("matrix_power", linalg::matrix_power(square, -3));
        save("expm", linalg::expm(square));
        if (has_lapack) {
            save("eigvals", linalg::eigvals(square));
        }
    }

    void save_norms() const {
        const auto square = load("square");
        const auto both = [&](const std::string& name, auto order) {
            save("norm_" + name, linalg::matrix_norm(square, order, kiln::keepdims));
            save("cond_" + name, linalg::cond(square, order));
        };
        both("fro", linalg::frobenius);
        both("nuc", linalg::nuclear);
        both("1", kiln::ord(1));
        both("2", kiln::ord(2));
        both("-2", kiln::ord(-2));
        both("-inf", kiln::ord(-std::numeric_limits<double>::infinity()));
        save("diagonal", linalg::diagonal(square, 1));
        save("trace", linalg::trace(square, -1));
        save("outer", linalg::outer(square(0, 0), square(1, 2)));
        save("cross", linalg::cross(square, square[":, 0:1, 1:2"], 0));
    }

    /// Each result is named by its subscripts.
    void save_contractions() const {
        const auto x = load("square");
        const auto y = load("tall");
#define KILN_CONTRACT(subscripts, ...) save("einsum " subscripts, einsum(subscripts, __VA_ARGS__))
        KILN_CONTRACT("bij,bjk->bik", x, y);
        KILN_CONTRACT("bij,bjk->bki", x, y);
        KILN_CONTRACT("bij,cjk->kbci", x, y);
        KILN_CONTRACT("bij,bjk", x, y);
        KILN_CONTRACT("aZj,bjA", x, y);
        KILN_CONTRACT("bii,bik->k", x, y);
        KILN_CONTRACT("...ij,...jk", x, y);
        KILN_CONTRACT("bij,cjk->bc", x, y);
        KILN_CONTRACT("bij,bjk->bijk", x, y);
        KILN_CONTRACT("bij,bjk,bil,blm->bkm", x, y, x, y);
        KILN_CONTRACT("bij,bjk,bji->", x, y, x);
        KILN_CONTRACT("bii->ib", x);
        KILN_CONTRACT("b...->...", x);
        KILN_CONTRACT("kji", x);
#undef KILN_CONTRACT
    }

private:
    [[nodiscard]] kiln::array<T> load(const std::string& name) const {
        return kiln::load<T>(folder_ / (name + ".npy"));
    }

    template <class X>
    void save(const std::string& name, const X& x) const {
        kiln::save(folder_ / "results" / (name + ".npy"), x);
    }

    std::filesystem::path folder_;
};

} // namespace

int main(int count, char** arguments) {
    if (count != 3) {
        return 2;
    }
    const auto save_all = [&](const auto& all) {
        all.save_factorizations(std::string{arguments[2]} == "1");
        all.save_contractions();
    };
    const results<double> real{std::filesystem::path{arguments[1]} / "real"};
    save_all(real);
    real.save_norms();
    save_all(results<std::complex<double>>{std::filesystem::path{arguments[1]} / "complex"});
}
