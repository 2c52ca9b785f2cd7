// NumPy's .npy and .npz files. What goes wrong with a file is an `io_error`.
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
    std::string dtype; ///< NumPy's name for the element type, such as "float32".
    kiln::shape shape;
    bool fortran_order = false; ///< Of the file. A loaded array is always in C order.

    /// Whether the elements are of type `T`.
    template <detail::element T>
    [[nodiscard]] bool holds() const {
        return dtype == detail::name_of(detail::dtype_of<T>);
    }
};

/// An array, a view or an expression, with its name in an archive: `{"weights", w}`.
class named_array {
public:
    /// Refers to the storage of `x`, as an expression does.
    template <expression X>
    named_array(std::string name, const X& x)
        : name_{std::move(name)}, data_{detail::convert("savez", detail::operand_of(x),
                                                        detail::dtype_of<detail::value_of<X>>)} {}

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
template <detail::element T>
[[nodiscard]] array<T> load(detail::file_path path) {
    return detail::access::make<array<T>>(detail::load_npy(path, detail::dtype_of<T>));
}

/// The type and the shape of a .npy file's array. It needs no device.
[[nodiscard]] npy_info load_info(detail::file_path path);

/// Writes `x` as a .npy file, at exactly `path`. If that fails, an older file stays whole. Waits.
template <expression X>
void save(detail::file_path path, const X& x) {
    detail::save_npy(path, detail::operand_of(x));
}

/// Writes a .npz archive, as `save` writes a file: `savez("a.npz", {{"x", x}, {"y", y}})`.
void savez(detail::file_path path, const std::vector<named_array>& arrays);

/// The same, with each array deflated.
void savez_compressed(detail::file_path path, const std::vector<named_array>& arrays);

/// A .npz archive that is open for reading. Copies share the open file, and threads may share it.
class npz_file {
public:
    /// Reads the list of arrays, and none of their elements.
    explicit npz_file(detail::file_path path);

    // With no moves, every npz_file stays open.
    npz_file(const npz_file&) = default;
    npz_file& operator=(const npz_file&) = default;
    ~npz_file() = default;

    /// The arrays' names, in the archive's order.
    [[nodiscard]] std::vector<std::string> names() const;
    /// Whether there is an array of this name.
    [[nodiscard]] bool contains(std::string_view name) const;
    /// The type and the shape of one array.
    [[nodiscard]] npy_info info(std::string_view name) const;

    /// One array, as `kiln::load` gives it.
    template <detail::element T>
    [[nodiscard]] array<T> load(std::string_view name) const {
        return detail::access::make<array<T>>(load_data(name, detail::dtype_of<T>));
    }

private:
    [[nodiscard]] detail::view_data load_data(std::string_view name, detail::dtype type) const;

    std::shared_ptr<detail::archive_reader> archive_;
};

} // namespace kiln
