// Making sharded arrays, and moving whole ones between ranks.
#include <algorithm>
#include <climits>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>

#include "mpi/statement.hpp"
#include "mpi/transfer.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

void check_root(const char* operation, const channel& over, int root) {
    if (root < 0 || root >= over.size()) {
        fail<value_error>(operation, ": the root is ", root, ", and the ranks are 0 to ",
                          over.size() - 1);
    }
}

/// Each rank's rows, as MPI's "v" collectives take them.
struct row_table {
    row_table(const char* operation, const channel& over, const shard& store) {
        if (store.extents[0] > INT_MAX) {
            fail<value_error>(operation, ": shape ", store.extents, " has more than ", INT_MAX,
                              " rows, which is MPI's limit; move it in slices, or through a file");
        }
        for (int rank = 0; rank < over.size(); ++rank) {
            const range share = store.row_bytes() > 0 ? store.shares.share_of(rank) : range{};
            counts.push_back(static_cast<int>(share.size()));
            starts.push_back(static_cast<int>(share.begin));
        }
        own_count = counts[over.rank()];
    }

    std::vector<int> counts;
    std::vector<int> starts;
    int own_count = 0;
};

} // namespace

term_ptr make_array(const char* operation, channel& over, dtype type, const shape& extents,
                    std::optional<scalar> fill) {
    return channel::guard(&over, [&] {
        term_ptr made = new_array(operation, over, type, extents, nullptr, nullptr, fill);
        over.expect_shared(fill.value_or(scalar{}));
        over.agree({operation, type, extents});
        return made;
    });
}

term_ptr make_like(const char* operation, const term_ptr& model, dtype type,
                   std::optional<scalar> fill) {
    channel& over = channel_of(model);
    return channel::guard(&over,
                          [&] { return new_array_like(operation, over, type, *model, fill); });
}

term_ptr make_range(channel& over, dtype type, std::int64_t count) {
    return channel::guard(&over, [&] {
        const partition shares{std::max<std::int64_t>(count, 0), over.size()};
        const range own = shares.share_of(over.rank());
        const held_operand numbers{dtype::int64, detail::make_range(dtype::int64, scalar{own.begin},
                                                                    scalar{own.end}, scalar{1})};
        term_ptr made = array_around(over, type, shares, detail::evaluate(numbers.get(), type));
        over.agree({"arange", type, made->extents});
        return made;
    });
}

term_ptr from_local(channel& over, const operand& rows) {
    return channel::guard(&over, [&] {
        shape extents = plain_shape(rows);
        if (extents.empty()) {
            fail<shape_error>("from_local: a value of shape () has no rows");
        }
        view_data own = detail::evaluate(rows, rows.type.type);
        if (!own.memory) {
            own = make_empty("from_local", rows.type.type,
                             extents); // A default array has no context.
        }
        std::vector<std::int64_t> counts(over.size(), std::exchange(extents[0], -1));
        over.collective({"from_local", rows.type.type, extents},
                        [&](MPI_Comm ranks, auto* request) {
                            MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, counts.data(), 1,
                                           MPI_INT64_T, ranks, request);
                        });
        return array_around(over, rows.type.type, partition{counts}, std::move(own));
    });
}

term_ptr scatter(channel& over, const operand& whole, int root) {
    return channel::guard(&over, [&] {
        check_root("scatter", over, root);
        const dtype type = whole.type.type;
        const bool is_root = over.rank() == root;
        shape extents = plain_shape(whole);
        over.collective({"scatter", {}, {}, digest{type, std::int64_t{root}}.value()},
                        [&](MPI_Comm ranks, MPI_Request* request) {
                            MPI_Ibcast(&extents, sizeof extents, MPI_BYTE, root, ranks, request);
                        });
        if (extents.empty()) {
            fail<shape_error>("scatter: a value of shape () has no rows");
        }
        term_ptr made = new_array("scatter", over, type, extents, nullptr, nullptr);
        const shard& store = *made->store;
        const row_table table{"scatter", over, store};
        const host_rows all{store, {0, is_root ? extents[0] : 0}};
        const host_rows own{store, store.own};
        if (is_root) {
            download(whole, all.bytes().data());
        }
        const byte_block row{store.row_bytes()};
        over.collective({"scatter", type, extents}, [&](MPI_Comm ranks, MPI_Request* request) {
            MPI_Iscatterv(all.bytes().data(), table.counts.data(), table.starts.data(), row.type(),
                          own.bytes().data(), table.own_count, row.type(), root, ranks, request);
        });
        overwrite(store.local, own.bytes());
        return made;
    });
}

view_data gather(const term_ptr& value, std::optional<int> root) {
    channel& over = channel_of(value);
    return channel::guard(&over, [&]() -> view_data {
        check_root("gather", over, root.value_or(0));
        const bool receives = root.value_or(over.rank()) == over.rank();
        if (!value->is_split && !is_whole_array(*value)) {
            const view_data whole = on_every_rank("gather", value);
            return receives ? whole : view_data{};
        }
        const term_ptr source = as_whole_array("gather", value);
        const shard& store = *source->store;
        if (over.size() == 1) {
            return whole_view({copy_of_rows(store, store.own).memory, store.local.layout});
        }
        over.check_usable("gather");
        const row_table table{"gather", over, store};
        const operand like = context_model(*source);
        view_data whole =
            receives ? make_empty("gather", store.type, store.extents, &like) : view_data{};
        const host_rows all{store, {0, receives ? store.extents[0] : 0}};
        host_rows own{store, store.own};
        own.start_download();
        own.wait();
        const byte_block row{store.row_bytes()};
        const step next{"gather", store.type, store.extents, root.value_or(-1)};
        over.collective(next, [&](MPI_Comm ranks, MPI_Request* request) {
            const auto start = [&](const auto& function, auto... rest) {
                function(own.bytes().data(), table.own_count, row.type(), all.bytes().data(),
                         table.counts.data(), table.starts.data(), row.type(), rest...);
            };
            root ? start(MPI_Igatherv, *root, ranks, request)
                 : start(MPI_Iallgatherv, ranks, request);
        });
        if (receives) {
            overwrite(whole, all.bytes());
        }
        return whole;
    });
}

void read_item(const char* operation, const term_ptr& value, void* element) {
    channel::guard(value->over, [&] {
        const bool must_fetch =
            value->kind != term::form::local && element_count(value->extents) == 1;
        const held_operand whole = must_fetch
                                       ? held_operand{value->type, on_every_rank(operation, value)}
                                       : stand_in(*value);
        download_item(operation, whole.get(), element);
    });
}

} // namespace kiln::detail::sharding
