#include "mpi/transfer.hpp"

#include <utility>

#include <kiln/creation.hpp>
#include <kiln/transfer.hpp>

#include "device/context.hpp"

namespace kiln::detail::sharding {

namespace {

view_data room_for(const shard& store, const range& rows) {
    const operand like{.type = {store.type}, .data = &store.local};
    shape extents = store.extents;
    extents[0] = rows.size();
    return make_empty("assign", store.type, extents, &like);
}

} // namespace

void overwrite(const view_data& target, std::span<const std::byte> bytes) {
    target.memory->owner->stream().write(*target.memory, bytes);
}

row_block copy_of_rows(const shard& store, const range& rows) {
    const view_data copy = room_for(store, rows);
    const std::uint64_t from = (rows.begin - store.own.begin) * store.row_bytes();
    if (const std::uint64_t size = rows.size() * store.row_bytes(); size > 0) {
        copy.memory->owner->stream().copy(*store.local.memory, *copy.memory, {from, 0, size});
    }
    return {rows, copy.memory};
}

host_rows::host_rows(const shard& store, const range& rows)
    : store_{&store}, rows_{rows}, size_{rows.size() * store.row_bytes()},
      bytes_{new std::byte[size_]} {}

host_rows::~host_rows() {
    try {
        wait();
    } catch (const error&) { // NOLINT(bugprone-empty-catch): another error is on its way out.
    }
}

void host_rows::start_download() {
    view_data some = store_->local;
    some.layout.shape[0] = rows_.size();
    some.layout.offset = (rows_.begin - store_->own.begin) * store_->pitch;
    download_ = detail::start_download({.type = {store_->type}, .data = &some}, bytes_.get(),
                                       size_ / size_of(store_->type));
}

void host_rows::wait() { std::exchange(download_, {}).wait(); }

row_block host_rows::upload_aside() const {
    const view_data room = room_for(*store_, rows_);
    overwrite(room, bytes());
    return {rows_, room.memory};
}

} // namespace kiln::detail::sharding
