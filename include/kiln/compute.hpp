// kiln inside a Boost.Compute or OpenCL program, without copies. This header includes Boost.Compute
// and OpenCL, so a program that uses it links with OpenCL itself.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <boost/compute/buffer.hpp>
#include <boost/compute/command_queue.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>
#include <boost/compute/iterator/strided_iterator.hpp>
#include <boost/compute/type_traits/scalar_type.hpp>
#include <boost/compute/type_traits/vector_size.hpp>

#include <kiln/detail/compute_arguments.hpp>
#include <kiln/detail/foreign.hpp>
#include <kiln/kiln.hpp>

namespace kiln {

namespace detail {

template <class Iterator>
inline constexpr bool is_buffer_iterator = false;
template <class T>
inline constexpr bool is_buffer_iterator<boost::compute::buffer_iterator<T>> = true;
template <class Base>
inline constexpr bool is_buffer_iterator<boost::compute::strided_iterator<Base>> =
    is_buffer_iterator<Base>;

/// `float` for `float4_`. A complex number is its own element.
template <class T>
using element_in = std::conditional_t<element<T>, T, typename boost::compute::scalar_type<T>::type>;

/// An iterator over memory, and not one that computes its values.
template <class Iterator>
concept buffer_iterator =
    is_buffer_iterator<Iterator> && element<element_in<typename Iterator::value_type>>;

template <class Element, class Iterator>
view<Element> view_between(const Iterator& first, const Iterator& last, cl_command_queue queue) {
    using item = typename Iterator::value_type;
    const auto start = static_cast<std::int64_t>(first.get_index());
    const auto step = static_cast<std::int64_t>((first + 1).get_index()) - start;
    const bool is_one_buffer = first.get_buffer().get() == last.get_buffer().get();
    constexpr std::size_t element_bytes = sizeof(Element);
    return access::make<view<Element>>(view_of_items(
        queue, {first.get_buffer().get(), dtype_of<Element>, !std::is_const_v<Element>},
        {start, is_one_buffer ? last - first : -1, step, sizeof(item) / element_bytes}));
}

/// A view, or an array or expression that has a name, so that its storage outlives the call.
template <class X>
concept lasting_array = any_view<X> || (std::is_lvalue_reference_v<X> && viewable<X>);

} // namespace detail

/// The context that works on `queue`, in order with all else that is put there. The same queue
/// gives the same context each time. A `boost::compute::command_queue` converts. The queue may be
/// out of order. kiln keeps the contexts of the 32 queues that it used last, even if no array or
/// `context` refers to them.
/// \throws value_error if `queue` is null.
/// \nowait
[[nodiscard]] inline context context_of(cl_command_queue queue) {
    return detail::context_on_queue(queue);
}

/// The queue on which other code can use the arrays of `shared`, in order with kiln's statements.
/// \usual \nowait
[[nodiscard]] inline boost::compute::command_queue queue_of(const context& shared) {
    return boost::compute::command_queue{detail::shared_queue_of(shared)};
}

/// The same for the context of an array or a view. \likewise
template <expression X>
[[nodiscard]] boost::compute::command_queue queue_of(const X& x) {
    return boost::compute::command_queue{detail::shared_queue_of(detail::operand_of(x))};
}

/// A view of a range of buffer iterators or strided iterators, in `context_of(queue)`. Items such
/// as `float4_` give a second axis. The view keeps the buffer alive. Nothing is copied, and views
/// of one buffer may overlap.
/// \throws value_error if the iterators are not a range of one buffer in the queue's OpenCL
/// context, or if the buffer is `CL_MEM_READ_ONLY` and the elements are not const.
/// \nowait
template <detail::buffer_iterator Iterator>
[[nodiscard]] auto as_view(const Iterator& first, const Iterator& last, cl_command_queue queue) {
    return detail::view_between<detail::element_in<typename Iterator::value_type>>(first, last,
                                                                                   queue);
}

/// The same for all of a `vector`, an `array` or a `mapped_view`; read-only if that is const.
/// \likewise
template <class Container>
    requires detail::buffer_iterator<decltype(std::declval<Container&>().begin())>
[[nodiscard]] auto as_view(Container&& items, cl_command_queue queue) {
    using element = detail::element_in<typename std::remove_cvref_t<Container>::value_type>;
    constexpr bool is_const = std::is_const_v<std::remove_reference_t<Container>>;
    return detail::view_between<std::conditional_t<is_const, const element, element>>(
        items.begin(), items.end(), queue);
}

/// The same for as many `T` as fit in a buffer or a sub-buffer. `T` may be const. \likewise
template <class T>
    requires detail::element<std::remove_const_t<T>>
[[nodiscard]] view<T> as_view(cl_mem buffer, cl_command_queue queue) {
    return detail::access::make<view<T>>(
        detail::view_of_buffer(queue, {buffer, detail::dtype_of<T>, !std::is_const_v<T>}));
}

/// The same for a `boost::compute::buffer`. \likewise
template <class T>
    requires detail::element<std::remove_const_t<T>>
[[nodiscard]] view<T> as_view(const boost::compute::buffer& buffer, cl_command_queue queue) {
    return as_view<T>(buffer.get(), queue);
}

/// The buffer that starts with the elements of `x` in C order, and may be longer. From now on, work
/// on it in `queue_of(x)` and kiln's statements run in program order. The array has another buffer
/// once it is swapped, moved from or given another shape.
/// \throws value_error if `x` is not contiguous, or does not start where its buffer does.
/// \nowait
template <detail::viewable X>
[[nodiscard]] boost::compute::buffer buffer_of(X&& x) {
    cl_mem buffer = detail::hand_over_start(detail::data_of(detail::ref_of(std::forward<X>(x))));
    return buffer != nullptr ? boost::compute::buffer{buffer} : boost::compute::buffer{};
}

/// A first and a last iterator for a contiguous array or view, whose buffer it hands over as
/// `buffer_of` does. They do not keep it alive.
/// \throws value_error if `x` is not contiguous.
/// \nowait
template <expression X>
    requires detail::lasting_array<X>
[[nodiscard]] auto iterators_of(X&& x) {
    const std::int64_t count = x.size();
    const detail::view_data& data = detail::data_of(detail::ref_of(std::forward<X>(x)));
    const boost::compute::buffer_iterator<detail::value_of<X>> first{
        boost::compute::buffer{detail::hand_over("iterators_of", data),
                               data.memory.get() != nullptr},
        static_cast<std::size_t>(count > 0 ? data.layout.offset : 0)};
    return std::pair{first, first + count};
}

/// A scalar for Boost.Compute's `bind`, lambdas and closures. It becomes an argument of the kernel,
/// so all values share one build. It may also be a vector such as `float4_`.
/// \throws value_error later, if such a lambda is converted to a `boost::compute::function`.
/// \nowait
template <class T>
[[nodiscard]] auto argument(const T& value) {
    return detail::bases::kernel_argument<T, "value">{value};
}

/// The same, but the kernel's parameter is named `Name` with the prefix `arg_`. \likewise
template <detail::fixed_string Name, class T>
    requires detail::identifier<Name>
[[nodiscard]] auto argument(const T& value) {
    return detail::bases::kernel_argument<T, Name>{value};
}

/// A first and a last iterator whose offset and stride are arguments of Boost.Compute's kernels. It
/// hands the buffer over as `iterators_of` does. `transform`, `reduce`, `accumulate`, `copy`,
/// `fill`, `count_if` and `sort` take them. An algorithm that needs contiguous elements does not
/// compile.
/// \throws value_error unless the elements of `x` are evenly spaced in C order.
/// \nowait
template <expression X>
    requires detail::lasting_array<X>
[[nodiscard]] auto argument_range(X&& x) {
    const std::int64_t count = x.size();
    const detail::bases::argument_iterator<detail::value_of<X>> first{
        detail::hand_over_line(detail::data_of(detail::ref_of(std::forward<X>(x))))};
    return std::pair{first, first + count};
}

/// The same for a range of Boost.Compute's buffer iterators or strided iterators. \usual \nowait
template <class Iterator>
    requires detail::is_buffer_iterator<Iterator>
[[nodiscard]] auto argument_range(const Iterator& first, const Iterator& last) {
    const auto offset = static_cast<std::int64_t>(first.get_index());
    const detail::bases::argument_iterator<typename Iterator::value_type> start{
        {first.get_buffer().get(), offset,
         static_cast<std::int64_t>((first + 1).get_index()) - offset}};
    return std::pair{start, start + (last - first)};
}

} // namespace kiln
