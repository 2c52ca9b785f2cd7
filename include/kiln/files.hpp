// NumPy's .npy and .npz files. What goes wrong with a file is an `io_error`.
//
// Versions 1.0 to 3.0 of the format load, in either byte order and in C or Fortran order. Strings,
// dates, objects, structured types and `longdouble` do not, nor does a header of more than 1 MiB.
// Archives need a build with libzip, and may be larger than 4 GiB. The data move through the host
// in blocks of 4 MiB.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/detail/file_path.hpp>

namespace kiln {

/// What a file says about its array.
struct npy_info {
    std::string dtype;          ///< NumPy's name for the element type, such as "float32".
    kiln::shape shape;          ///< The extents.
    bool fortran_order = false; ///< Of the file. A loaded array is always in C order.

    /// Whether the elements are of type `T`. \usual \nowait
    template <detail::element T>
    [[nodiscard]] bool holds() const {
        return dtype == detail::name_of(detail::dtype_of<T>);
    }
};

/// An array, a view or an expression, with its name in an archive: `{"weights", w}`.
class named_array {
public:
    /// Holds the value that `x` has now, as an expression does. `name` is UTF-8. \usual \nowait
    template <expression X>
    named_array(std::string name, const X& x)
        : name_{std::move(name)}, data_{detail::convert("savez", detail::operand_of(x),
                                                        detail::dtype_of<detail::value_of<X>>)} {}

    /// Its name in the archive.
    [[nodiscard]] const std::string& name() const noexcept { return name_; }

private:
    friend struct detail::access;

    std::string name_;
    detail::node_ptr data_;
};

namespace detail {

class archive_reader;

view_data load_npy(file_path path, dtype type);
void save_npy(file_path path, const operand& value);

} // namespace detail

/// The array of a .npy file, in the current context. `T` must hold every value of the file's type.
/// So int64 does not load as `double`, although NumPy calls that cast safe.
/// \throws io_error if the file is unreadable, malformed or not a regular file, or if `T` is too
/// narrow.
/// \waits
template <detail::element T>
[[nodiscard]] array<T> load(detail::file_path path) {
    return detail::access::make<array<T>>(detail::load_npy(path, detail::dtype_of<T>));
}

/// The type and the shape of a .npy file's array. It needs no device.
/// \throws io_error if the file is unreadable or malformed.
/// \nowait
[[nodiscard]] npy_info load_info(detail::file_path path);

/// Writes `x` as a .npy file, at exactly `path`. If that fails, an older file stays whole. Unlike
/// NumPy, it adds no suffix. It writes a new file beside the old one and renames it, keeping the
/// permissions and following a symbolic link. A pipe or a device is written directly.
/// \unwritable \waits
template <expression X>
void save(detail::file_path path, const X& x) {
    detail::save_npy(path, detail::operand_of(x));
}

/// Writes a .npz archive, as `save` writes a file: `savez("a.npz", {{"x", x}, {"y", y}})`.
/// \throws value_error if a name is repeated, is not UTF-8 or has more than 65531 bytes.
/// \unwritable \waits
void savez(detail::file_path path, const std::vector<named_array>& arrays);

/// savez(), with each array deflated. \synonym
void savez_compressed(detail::file_path path, const std::vector<named_array>& arrays);

/// A .npz archive that is open for reading. Copies share the open file, and threads may share it.
class npz_file {
public:
    /// Reads the list of arrays, and none of their elements. Members that are not .npy files are
    /// left out.
    /// \throws io_error if the archive is unreadable or malformed, or kiln was built without
    /// libzip.
    /// \nowait
    explicit npz_file(detail::file_path path);

    // With no moves, every npz_file stays open.
    npz_file(const npz_file&) = default;
    npz_file& operator=(const npz_file&) = default;
    ~npz_file() = default;

    /// The arrays' names, in the archive's order. \usual \nowait
    [[nodiscard]] std::vector<std::string> names() const;
    /// Whether there is an array of this name. \usual \nowait
    [[nodiscard]] bool contains(std::string_view name) const;
    /// The type and the shape of one array.
    /// \throws io_error if there is no such array, or it is malformed.
    /// \nowait
    [[nodiscard]] npy_info info(std::string_view name) const;

    /// One array, as `kiln::load` gives it.
    /// \throws io_error if there is no such array, it is malformed or fails its checksum, or `T` is
    /// too narrow.
    /// \waits
    template <detail::element T>
    [[nodiscard]] array<T> load(std::string_view name) const {
        return detail::access::make<array<T>>(load_data(name, detail::dtype_of<T>));
    }

private:
    [[nodiscard]] detail::view_data load_data(std::string_view name, detail::dtype type) const;

    std::shared_ptr<detail::archive_reader> archive_;
};

} // namespace kiln
