// Moving elements between the host and existing arrays without waiting; pinned and mapped memory.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include <kiln/array.hpp>
#include <kiln/context.hpp>
#include <kiln/event.hpp>

namespace kiln {

namespace detail {

event start_upload(dtype type, const view_data& target, const void* first, std::size_t count);
event start_download(const operand& value, void* first, std::size_t count);

// Each result points to the first element, or is null if there are none.
std::shared_ptr<void> pin(const context& owner, dtype type, any_integer count);
std::shared_ptr<void> map_elements(dtype type, const view_data& data, bool for_writing);

/// Contiguous `T`s that do not die with the expression that names them, as a temporary vector's do.
template <class Range, class T>
concept lasting_memory = std::is_convertible_v<Range&, std::span<T>> &&
                         (std::is_lvalue_reference_v<Range> ||
                          std::ranges::enable_borrowed_range<std::remove_cvref_t<Range>>);

namespace bases {

/// Contiguous elements in host memory, with a single owner.
template <class T>
class host_elements_owner {
public:
    /// The element type.
    using value_type = std::remove_const_t<T>;

    host_elements_owner() noexcept = default;
    host_elements_owner(host_elements_owner&& other) noexcept
        : first_{std::move(other.first_)}, size_{std::exchange(other.size_, 0)} {}
    host_elements_owner& operator=(host_elements_owner&& other) noexcept {
        first_ = std::move(other.first_);
        size_ = std::exchange(other.size_, 0);
        return *this;
    }
    ~host_elements_owner() = default;

    /// The number of elements.
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    /// Whether there are no elements.
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

    /// A pointer to the first element.
    [[nodiscard]] T* data() noexcept { return static_cast<T*>(first_.get()); }
    /// A pointer to the first element.
    [[nodiscard]] const T* data() const noexcept { return static_cast<T*>(first_.get()); }
    /// A pointer to the first element.
    [[nodiscard]] T* begin() noexcept { return data(); }
    /// A pointer to the first element.
    [[nodiscard]] const T* begin() const noexcept { return data(); }
    /// A pointer past the last element.
    [[nodiscard]] T* end() noexcept { return data() + size_; }
    /// A pointer past the last element.
    [[nodiscard]] const T* end() const noexcept { return data() + size_; }
    /// An element. The index is not checked.
    T& operator[](std::size_t index) noexcept { return data()[index]; }
    /// An element. The index is not checked.
    const T& operator[](std::size_t index) const noexcept { return data()[index]; }

protected:
    host_elements_owner(std::shared_ptr<void> first, std::int64_t size) noexcept
        : first_{std::move(first)}, size_{static_cast<std::size_t>(size)} {}

private:
    std::shared_ptr<void> first_;
    std::size_t size_ = 0;
};

} // namespace bases

} // namespace detail

/// Host memory that the device reaches directly, so that transfers run at the speed of the bus. It
/// is a contiguous range that moves but does not copy, and may be destroyed during a transfer.
template <detail::element T>
class pinned_buffer : public detail::bases::host_elements_owner<T> {
public:
    /// No elements.
    pinned_buffer() noexcept = default;

    /// `count` zeros, for transfers with the arrays of `owner`. It is slow to make, so keep it.
    /// \throws value_error if `count` is negative.
    /// \waitsfor the driver to map the memory.
    template <detail::integer Count>
    explicit pinned_buffer(Count count, const context& owner = current_context())
        : detail::bases::host_elements_owner<T>{detail::pin(owner, detail::dtype_of<T>, count),
                                                static_cast<std::int64_t>(count)} {}
};

/// An array's elements as a contiguous range on the host, in C order, for as long as this lives.
template <class T>
class [[nodiscard]] host_mapping : public detail::bases::host_elements_owner<T> {
public:
    /// No elements.
    host_mapping() noexcept = default;

private:
    friend struct detail::access;

    host_mapping(detail::access /*key*/, const detail::view_data& data)
        : detail::bases::host_elements_owner<T>{
              detail::map_elements(detail::dtype_of<std::remove_const_t<T>>, data,
                                   !std::is_const_v<T>),
              detail::element_count(data.layout.shape)} {}
};

/// Copies the contiguous range `host`, in C order, into an array or a view. `host` must stay alive
/// and unchanged until the event is complete.
/// \throws shape_error if the numbers of elements differ.
/// \inrecord \nowait
template <detail::writable Target, detail::lasting_memory<const detail::value_of<Target>> Host>
event upload(Target&& target, Host&& host) {
    using value = detail::value_of<Target>;
    const std::span<const value> elements = host;
    return detail::start_upload(
        detail::dtype_of<value>,
        detail::writable_data("upload", detail::ref_of(std::forward<Target>(target))),
        elements.data(), elements.size());
}

/// Copies the values of `x`, in C order, into the contiguous range `host`. That must stay alive and
/// unused until the event is complete. The event also reports a bad value in an index array.
/// \throws shape_error if the numbers of elements differ.
/// \inrecord \nowait
template <expression X, detail::lasting_memory<detail::value_of<X>> Host>
event download(Host&& host, const X& x) {
    const std::span<detail::value_of<X>> elements = host;
    return detail::start_download(detail::operand_of(x), elements.data(), elements.size());
}

/// Waits for the work on a contiguous array or view, and lends its elements to the host: with no
/// copy if the device shares the host's memory, and read-only if `x` is. Meanwhile a statement that
/// writes the array, or reads it while the host may write, throws `value_error`. Expressions from
/// before the call keep their values.
/// \throws value_error if `x` is not contiguous.
/// \waits
template <detail::viewable X>
auto map_to_host(X&& x) {
    const detail::operand_ref source = detail::ref_of(std::forward<X>(x));
    return detail::access::make<host_mapping<detail::viewed_element<X>>>(
        detail::writable<X> ? detail::writable_data("map_to_host", source)
                            : detail::data_of(source));
}

} // namespace kiln
