#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <utility>

#include <sys/mman.h>

#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "device/deferral.hpp"
#include "device/scheduler.hpp"
#include "device/shortage.hpp"
#include "device/transfers.hpp"
#include "io/npy_header.hpp"
#include "io/widen.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

/// Touching new memory in small pages takes longer than reading a cached file into it.
void prefer_huge_pages(std::span<std::byte> memory) noexcept {
    constexpr std::size_t huge_page = 2 << 20;
    void* first = memory.data();
    std::size_t size = memory.size();
    if (std::align(huge_page, huge_page, first, size) != nullptr) {
        madvise(first, size - size % huge_page, MADV_HUGEPAGE);
    }
}

void resize(const char* operation, context_state* owner, std::vector<std::byte>& block,
            std::size_t size) {
    runtime::retry_if_short(context_or_current(owner), operation, size,
                            [&] { block.resize(size); });
}

/// Reads a file's elements in its own order, as the host's values of another type.
class element_reader {
public:
    element_reader(byte_source& source, const npy_header& header, dtype type)
        : source_{source}, header_{header}, type_{type}, position_{header.data_offset} {}

    void read(std::span<std::byte> elements) {
        // A piece stays in the cache while it is swapped and converted.
        constexpr std::size_t piece_bytes = 256 << 10;
        while (!elements.empty()) {
            const std::span<std::byte> piece =
                elements.first(std::min(elements.size(), piece_bytes));
            if (type_ == header_.type) {
                read_native(piece);
            } else {
                resize("load", nullptr, narrow_,
                       piece.size() / size_of(type_) * size_of(header_.type));
                read_native(narrow_);
                widen(header_.type, narrow_, type_, piece);
            }
            elements = elements.subspan(piece.size());
        }
    }

    /// Fills a new array.
    void read(const view_data& target) {
        const std::int64_t size = element_count(target.layout.shape) * size_of(type_);
        runtime::context& context = *target.memory->owner;
        if (size > 0 && context.device().info.shares_host_memory) {
            const auto bytes = static_cast<std::size_t>(size);
            const runtime::mapped_region region{target.memory, 0, bytes, true};
            const std::span elements{static_cast<std::byte*>(region.data()), bytes};
            prefer_huge_pages(elements);
            read(elements);
            return;
        }
        for (std::int64_t done = 0; done < size; done += block_bytes) {
            resize("load", nullptr, block_, std::min(size - done, block_bytes));
            read(block_);
            const storage_ptr staged = context.allocate("load", block_.size());
            context.stream().write(*staged, block_);
            context.stream().copy(*staged, *target.memory,
                                  {0, static_cast<std::uint64_t>(done), block_.size()});
        }
    }

private:
    void read_native(std::span<std::byte> elements) {
        const std::size_t count = source_.read(elements);
        position_ += count;
        if (count < elements.size()) {
            check_npy_size(source_.where(), header_, position_);
        }
        make_native(header_, elements);
    }

    byte_source& source_;
    const npy_header& header_;
    dtype type_;
    std::uint64_t position_;
    std::vector<std::byte> narrow_;
    std::vector<std::byte> block_;
};

/// A file in Fortran order is the transpose in C order. The device turns each block of it.
void read_transposed(element_reader& reader, const view_data& target, dtype type) {
    const view_data transposed = mapped(target, reversed_axes_map(target.layout.shape));
    for (block_walker blocks{transposed.layout.shape, type}; !blocks.is_done();) {
        const view_data part = mapped(transposed, blocks.next());
        const view_data block =
            allocate_array("load", context_or_current(), type, part.layout.shape);
        reader.read(block);
        assign(std::array{destination{type, &part, nullptr}}, std::array{operand_of(block, type)});
    }
}

/// A new array with the values of `root`, from one command. A contiguous array needs no program.
view_data snapshot_of(node& root) {
    context_state& context = context_or_current(root.context);
    if (root.code != op::load || !ir::is_contiguous(root.data.layout)) {
        return evaluate_in("save", context, root);
    }
    view_data copy = allocate_array("save", context, root.type, shape_of(root));
    const auto start = static_cast<std::uint64_t>(root.data.layout.offset * size_of(root.type));
    context.stream().copy(*root.data.memory, *copy.memory, {start, 0, copy.memory->size});
    return copy;
}

} // namespace

block_walker::block_walker(const shape& extents, dtype type)
    : extents_{extents}, limit_{block_bytes / size_of(type)}, count_{element_count(extents)} {}

axis_map block_walker::next() {
    axis_map block = identity_map(extents_);
    std::int64_t rest = done_;
    std::int64_t room = limit_;
    for (int axis = ndim_of(extents_) - 1; axis >= 0; --axis) {
        block.start[axis] = rest % extents_[axis];
        rest /= extents_[axis];
        block.shape[axis] = std::min(room, extents_[axis] - block.start[axis]);
        // Past an axis that is cut, each has one element.
        room = block.shape[axis] == extents_[axis] ? room / extents_[axis] : 1;
    }
    done_ += element_count(block.shape);
    return block;
}

npy_header read_header(byte_source& source) {
    std::string start;
    const auto read_up_to = [&](std::uint64_t size) {
        const std::size_t before = start.size();
        start.resize(std::min(size, source.size()));
        start.resize(before +
                     source.read(std::as_writable_bytes(std::span{start}).subspan(before)));
    };
    read_up_to(npy_prefix_bytes);
    read_up_to(npy_header_size(source.where(), start));
    return parse_npy_header(source.where(), start);
}

npy_info read_info(byte_source& source) {
    const npy_header header = read_header(source);
    check_npy_size(source.where(), header, source.size());
    return {name_of(header.type), header.extents, header.fortran_order};
}

view_data read_array(byte_source& source, dtype type) {
    runtime::settle_deferred("load");
    // A batch would hand a block's storage out again while its statement still waits to read it.
    const runtime::deferring_to none{nullptr};
    const npy_header header = read_header(source);
    check_lossless(source.where(), header.type, type);
    check_npy_size(source.where(), header, source.trusted_size());
    view_data result = allocate_array("load", context_or_current(), type, header.extents);
    element_reader reader{source, header, type};
    if (header.fortran_order) {
        read_transposed(reader, result, type);
    } else {
        reader.read(result);
    }
    source.verify();
    return result;
}

npy_encoder::npy_encoder(node_ptr value)
    : value_{std::move(value)}, header_{format_npy_header(value_->type, shape_of(*value_))},
      size_{header_.size() +
            static_cast<std::uint64_t>(element_count(shape_of(*value_))) * size_of(value_->type)},
      blocks_{shape_of(*value_), value_->type} {}

/// Replaces the value by a copy, since each block is a read of its own, and another thread could
/// write between two of them. With no room for a copy, it notes the last writes for `next` to
/// check.
void npy_encoder::freeze() {
    const bool is_one_block = size_ - header_.size() <= block_bytes;
    if (is_one_block || (value_->context == nullptr && !value_->holds_reduction)) {
        return;
    }
    const runtime::deferring_to none{nullptr};
    try {
        value_ = make_load(value_->type, snapshot_of(*value_));
    } catch (const out_of_memory&) {
        if (value_->holds_reduction) {
            throw; // Each block would run the whole reduction again.
        }
        std::set<const node*> seen;
        graph_walker{}.walk(
            *value_, [&](const node& one) { return seen.contains(&one); },
            [&](const node& one) {
                seen.insert(&one);
                if ((one.code == op::load || one.code == op::buffer) && one.data.memory) {
                    watched_.emplace_back(one.data.memory.get(),
                                          one.context->scheduler().last_write(*one.data.memory));
                }
            });
    }
}

std::span<const std::byte> npy_encoder::next() {
    if (!std::exchange(gave_header_, true)) {
        if (blocks_.is_done()) {
            prepare_to_read(operand_of(value_));
        }
        freeze();
        return std::as_bytes(std::span{header_});
    }
    if (blocks_.is_done()) {
        return {};
    }
    const dtype type = value_->type;
    const node_ptr part = mapped(operand_of(value_), blocks_.next());
    resize("save", part->context, block_, element_count(shape_of(*part)) * size_of(type));
    // As an array, a contiguous part needs no program.
    download(part->code == op::load ? operand_of(part->data, type) : operand_of(part),
             block_.data());
    for (const auto& [memory, before] : watched_) {
        const runtime::stamp now = memory->owner->scheduler().last_write(*memory);
        if (now.where != before.where || now.position != before.position) {
            fail<out_of_memory>("save: an array was written while it was being saved, and the "
                                "device has no room for a copy of shape ",
                                shape_of(*value_));
        }
    }
    return block_;
}

} // namespace kiln::detail::io

namespace kiln {

detail::view_data detail::load_npy(file_path path, dtype type) {
    io::input_file file{"load", path.text};
    return io::read_array(file, type);
}

npy_info load_info(detail::file_path path) {
    detail::io::input_file file{"load_info", path.text};
    return detail::io::read_info(file);
}

void detail::save_npy(file_path path, const operand& value) {
    runtime::settle_deferred("save");
    io::npy_encoder encoder{convert("save", value, value.type.type)};
    io::output_file file{"save", path.text};
    for (auto bytes = encoder.next(); !bytes.empty(); bytes = encoder.next()) {
        file.write(bytes);
    }
    file.commit();
}

} // namespace kiln
