// The exceptions that kiln throws.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace kiln {

/// The base of every exception that kiln throws, apart from `std::bad_alloc`.
class error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Shapes that do not fit together, or a shape that no array can have.
class shape_error : public error {
public:
    using error::error;
};

/// An index or an axis that is out of range.
class index_error : public error {
public:
    using error::error;
};

/// A value that the operation cannot take.
class value_error : public error {
public:
    using error::error;
};

/// A matrix that is singular, is not positive definite, or whose eigenvalues or singular values
/// cannot be computed. Only the device finds that out, so it is thrown when a result that depends
/// on the matrix is read.
class linalg_error : public value_error {
public:
    using value_error::value_error;
};

/// A device that is missing, lacks a feature, or reported a failure.
class device_error : public error {
public:
    using error::error;
};

/// An array that the device or the host cannot hold, even with the pools emptied. The context stays
/// usable, and earlier arrays are intact.
class out_of_memory : public error {
public:
    using error::error;
};

/// A file that cannot be read or written.
class io_error : public error {
public:
    using error::error;
};

/// Work did not run, because a `user_event` that it depended on failed or was abandoned.
class event_error : public error {
public:
    using error::error;
};

/// A statement needed a compile while a `forbid_compiles` was alive.
class unexpected_compile : public error {
public:
    using error::error;
};

/// The OpenCL compiler rejected a program.
class build_error : public error {
public:
    /// An error with this message, for this program and this log. \usual \nowait
    build_error(const std::string& message, std::string source, std::string log);

    /// The program's OpenCL C text.
    [[nodiscard]] const std::string& source() const noexcept { return *source_; }
    /// What the compiler printed.
    [[nodiscard]] const std::string& log() const noexcept { return *log_; }

private:
    // Shared, so that copying the exception cannot throw.
    std::shared_ptr<const std::string> source_;
    std::shared_ptr<const std::string> log_;
};

} // namespace kiln
