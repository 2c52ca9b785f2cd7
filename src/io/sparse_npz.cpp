// The archives of SciPy's `sparse.save_npz`: a format's name, a shape, and that format's arrays.
#include <kiln/sparse.hpp>

#include <algorithm>
#include <array>

#include <kiln/error.hpp>

#include "array/staging.hpp"
#include "device/deferral.hpp"
#include "io/in_quotes.hpp"
#include "io/npy.hpp"
#include "io/zip.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

class sparse_archive {
public:
    explicit sparse_archive(std::string_view path)
        : where_{concat("load_npz: ", io::in_quotes(path))}, zip_{io::open_zip("load_npz", path)},
          names_{zip_->names()} {}

    [[nodiscard]] const std::string& where() const noexcept { return where_; }

    /// The format's name, such as "csr". SciPy saves it as a string of bytes or of wide characters,
    /// which no array can hold.
    [[nodiscard]] std::string format() const {
        std::string text(1024, '\0');
        const std::unique_ptr<io::byte_source> member = open("format");
        text.resize(member->read(std::as_writable_bytes(std::span{text})));
        text.erase(0, io::npy_header_size(member->where(), text));
        std::erase(text, '\0');
        return text;
    }

    [[nodiscard]] shape extents() const {
        const view_data given = read("shape", dtype::int64);
        if (given.layout.shape != shape{2}) {
            fail<io_error>(where_, ": this is no matrix: its \"shape\" has shape ",
                           given.layout.shape);
        }
        std::array<std::int64_t, 2> values{};
        download(operand_of(given, dtype::int64), values.data());
        return values;
    }

    [[nodiscard]] view_data read(std::string_view name, dtype type) const {
        return io::read_array(*open(name), type);
    }

private:
    [[nodiscard]] std::unique_ptr<io::byte_source> open(std::string_view name) const {
        const auto found = std::ranges::find(names_, concat(name, ".npy"));
        if (found == names_.end()) {
            fail<io_error>(where_, ": this is no sparse matrix of SciPy's: it has no array ",
                           io::in_quotes(name));
        }
        return zip_->open(found - names_.begin(), concat(where_, ", array ", io::in_quotes(name)));
    }

    std::string where_;
    std::unique_ptr<io::zip_reader> zip_;
    std::vector<std::string> names_;
};

csr_ptr read_matrix(const sparse_archive& archive, dtype type) {
    const std::string format = archive.format();
    if (format != "csr" && format != "csc" && format != "coo") {
        fail<io_error>(archive.where(), ": the format ", io::in_quotes(format, 20),
                       " is not supported; save the matrix's tocsr()");
    }
    const shape extents = archive.extents();
    const view_data data = archive.read("data", type);
    const view_data second = archive.read(format == "coo" ? "row" : "indices", dtype::int64);
    const view_data third = archive.read(format == "coo" ? "col" : "indptr", dtype::int64);
    // Compressed columns are the compressed rows of the transpose.
    const csr_ptr made = (format == "coo" ? csr_from_triplets : make_csr)(
        archive.where().c_str(), type, operand_of(data, type), operand_of(second, dtype::int64),
        operand_of(third, dtype::int64), format == "csc" ? shape{extents[1], extents[0]} : extents);
    return format == "csc" ? csr_transpose(*made) : made;
}

} // namespace

csr_ptr load_csr(file_path path, dtype type) {
    runtime::settle_deferred("load_npz");
    try {
        return read_matrix(sparse_archive{path.text}, type);
    } catch (const shape_error& mistake) {
        throw io_error{mistake.what()};
    } catch (const index_error& mistake) {
        throw io_error{mistake.what()};
    } catch (const value_error& mistake) {
        throw io_error{mistake.what()};
    }
}

} // namespace kiln::detail
