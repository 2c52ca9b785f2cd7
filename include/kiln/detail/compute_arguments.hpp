// A scalar and an iterator that Boost.Compute's kernels take as arguments, and not as text.
//
// Boost.Compute writes a kernel by streaming expressions into its `meta_kernel`, and looks the text
// up in a cache. These types stream the name of a new parameter, and bind their value to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/detail/meta_kernel.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>
#include <boost/compute/iterator/constant_iterator.hpp>
#include <boost/compute/type_traits/is_fundamental.hpp>
#include <boost/iterator/iterator_facade.hpp>
#include <boost/proto/proto_fwd.hpp>

#include <kiln/detail/foreign.hpp>
#include <kiln/tag.hpp>

namespace kiln::detail::bases {

/// What `kiln::argument` gives. It has the size of a `T`, so that it can also be the element of a
/// buffer, as in `accumulate`.
template <class T, fixed_string Tag>
class kernel_argument {
    using meta_kernel = boost::compute::detail::meta_kernel;

public:
    /// OpenCL has no bool parameters.
    using passed_type = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;

    kernel_argument() = default;
    explicit kernel_argument(const T& value) : value_{value} {}

    kernel_argument& operator=(const T& value) {
        value_ = value;
        return *this;
    }

    operator T() const { return value_; }

    /// Each use gets a parameter of its own, so equal tags need not have equal values.
    friend meta_kernel& operator<<(meta_kernel& kernel, const kernel_argument& given) {
        const std::string name = new_parameter(kernel.name(), kernel.source(), Tag.text.data());
        kernel.add_set_arg<const passed_type>(name, given.value_);
        return kernel << name;
    }

private:
    T value_{};
};

template <class Value>
inline constexpr bool is_kernel_argument = false;
template <class T, fixed_string Tag>
inline constexpr bool is_kernel_argument<kernel_argument<T, Tag>> = true;

/// The element at `index` of a line, in a kernel's text.
template <class T, class Index>
struct line_element {
    using result_type = T;
    using meta_kernel = boost::compute::detail::meta_kernel;

    friend meta_kernel& operator<<(meta_kernel& kernel, const line_element& element) {
        const buffer_line& line = element.line;
        kernel << kernel.get_buffer_identifier<T>(boost::compute::buffer{line.handle}) << '[';
        kernel << kernel_argument<cl_long, "offset">{line.offset} << " + ";
        kernel << kernel_argument<cl_long, "stride">{line.stride} << " * (long)(";
        return kernel << element.index << ")]";
    }

    buffer_line line;
    Index index;
};

/// What `kiln::argument_range` gives. It has no `get_index`, because the algorithms that call that
/// assume contiguous elements, and so must not compile. Some of the supported algorithms find the
/// friends below, by argument-dependent lookup, and go through a contiguous copy.
template <class T>
class argument_iterator
    : public boost::iterator_facade<argument_iterator<T>, T, std::random_access_iterator_tag,
                                    boost::compute::detail::buffer_value<T>> {
    using queue_type = boost::compute::command_queue;
    using wait_list = boost::compute::wait_list;

public:
    argument_iterator() = default;
    explicit argument_iterator(const buffer_line& line) noexcept : line_{line} {}

    template <class Index>
    line_element<T, Index> operator[](const Index& index) const {
        return {{line_.handle, address(), line_.stride}, index};
    }

    /// The element, after all that `queue` holds.
    T read(queue_type& queue) const {
        const boost::compute::buffer memory{line_.handle};
        return boost::compute::make_buffer_iterator<T>(memory, address()).read(queue);
    }

    /// A new buffer with the elements of a range that is not empty.
    friend boost::compute::buffer packed_copy(argument_iterator first, argument_iterator last,
                                              queue_type& queue, const wait_list& events = {}) {
        boost::compute::buffer packed{queue.get_context(), (last - first) * sizeof(T)};
        boost::compute::copy(first, last, at(packed), queue, events);
        return packed;
    }

private:
    friend class boost::iterator_core_access;

    template <class Value>
    friend void fill_with_copy(argument_iterator first, std::size_t count, const Value& value,
                               queue_type& queue) {
        const kernel_argument<T, "fill"> passed{static_cast<T>(value)};
        boost::compute::copy(boost::compute::make_constant_iterator(passed, 0),
                             boost::compute::make_constant_iterator(passed, count), first, queue);
    }

    template <class Host>
    friend Host copy_to_host(argument_iterator first, argument_iterator last, Host result,
                             queue_type& queue, const wait_list& events) {
        if (first == last) {
            return result;
        }
        const boost::compute::buffer packed = packed_copy(first, last, queue, events);
        return boost::compute::copy(at(packed), at(packed, last - first), result, queue);
    }

    template <class Host>
    friend Host copy_to_host_map(argument_iterator first, argument_iterator last, Host result,
                                 queue_type& queue, const wait_list& events) {
        return copy_to_host(first, last, result, queue, events);
    }

    template <class Host>
    friend argument_iterator copy_to_device(Host first, Host last, argument_iterator result,
                                            queue_type& queue, const wait_list& events) {
        const auto count = std::distance(first, last);
        if (count == 0) {
            return result;
        }
        const boost::compute::buffer packed{queue.get_context(), count * sizeof(T)};
        boost::compute::copy(first, last, at(packed), queue, events);
        boost::compute::copy_async(at(packed), at(packed, count), result, queue).wait();
        return result + count;
    }

    template <class Host>
    friend argument_iterator copy_to_device_map(Host first, Host last, argument_iterator result,
                                                queue_type& queue, const wait_list& events) {
        return copy_to_device(first, last, result, queue, events);
    }

    static boost::compute::buffer_iterator<T> at(const boost::compute::buffer& packed,
                                                 std::size_t index = 0) {
        return {packed, index};
    }

    [[nodiscard]] std::int64_t address() const noexcept {
        return line_.offset + position_ * line_.stride;
    }

    [[nodiscard]] boost::compute::detail::buffer_value<T> dereference() const {
        return {boost::compute::buffer{line_.handle}, address() * sizeof(T)};
    }
    [[nodiscard]] bool equal(const argument_iterator& other) const noexcept {
        return line_ == other.line_ && position_ == other.position_;
    }
    [[nodiscard]] std::ptrdiff_t distance_to(const argument_iterator& other) const noexcept {
        return other.position_ - position_;
    }
    void advance(std::ptrdiff_t steps) noexcept { position_ += steps; }
    void increment() noexcept { ++position_; }
    void decrement() noexcept { --position_; }

    buffer_line line_{};
    std::ptrdiff_t position_ = 0; ///< Not an address, since a broadcast has a stride of 0.
};

} // namespace kiln::detail::bases

namespace boost::compute {

template <class T>
struct is_device_iterator<kiln::detail::bases::argument_iterator<T>> : boost::true_type {};

template <class T, kiln::detail::fixed_string Tag>
struct detail::type_name_trait<kiln::detail::bases::kernel_argument<T, Tag>>
    : detail::type_name_trait<T> {};

template <class T, kiln::detail::fixed_string Tag>
struct is_fundamental<kiln::detail::bases::kernel_argument<T, Tag>> : is_fundamental<T> {};

namespace lambda {

// The header that declares this would bring all of Boost.Proto to programs that have no lambdas.
template <class Expr, class Args, class Tags>
struct result_of;

/// In a lambda, an argument promotes as its value does.
template <class Expr, class Args>
    requires kiln::detail::bases::is_kernel_argument<
        std::remove_cvref_t<typename std::remove_cvref_t<Expr>::proto_child0>>
struct result_of<Expr, Args, boost::proto::tag::terminal> {
    using type =
        typename std::remove_cvref_t<typename std::remove_cvref_t<Expr>::proto_child0>::passed_type;
};

} // namespace lambda

/// Boost.Compute's merge sorts take only the iterators of a `vector`, so this sorts a copy.
template <class T, class Compare>
void sort(kiln::detail::bases::argument_iterator<T> first,
          kiln::detail::bases::argument_iterator<T> last, Compare compare,
          command_queue& queue = system::default_queue()) {
    if (first != last) {
        const buffer packed = packed_copy(first, last, queue);
        const buffer_iterator<T> start{packed, 0};
        sort(start, start + (last - first), std::move(compare), queue);
        boost::compute::copy(start, start + (last - first), first, queue);
    }
}

template <class T>
void sort(kiln::detail::bases::argument_iterator<T> first,
          kiln::detail::bases::argument_iterator<T> last,
          command_queue& queue = system::default_queue()) {
    boost::compute::sort(first, last, less<T>{}, queue);
}

} // namespace boost::compute
