#include "mpi/halo.hpp"

#include <algorithm>
#include <tuple>

#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>

#include "ir/layout.hpp"
#include "mpi/transfer.hpp"
#include "mpi/values.hpp"
#include "plan/overlap.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

void add_run(digest& details, const run& one) noexcept {
    details = digest{details.value(), one.indices.end, one.first_row, one.step};
}

/// Whole rows of one store that go to a peer, come from one, or are copied aside.
struct parcel {
    std::size_t store; ///< Counting in the order of first use.
    int peer;
    range rows;
};

/// Sorts the parcels, and joins those that touch. The two ends of a message then agree on it.
void tidy(std::vector<parcel>& parcels) {
    std::ranges::sort(parcels, {}, [](const parcel& one) {
        return std::tuple{one.store, one.peer, one.rows.begin};
    });
    std::size_t kept = 0;
    for (const parcel next : parcels) {
        parcel* const last = kept > 0 ? &parcels[kept - 1] : nullptr;
        if (last != nullptr && last->store == next.store && last->peer == next.peer &&
            next.rows.begin <= last->rows.end) {
            last->rows.end = std::max(last->rows.end, next.rows.end);
        } else {
            parcels[kept++] = next;
        }
    }
    parcels.resize(kept);
}

/// Whether `one` is a leaf that fills most of its rows, and that writing `target` would spoil.
bool is_mostly_overwritten(const term& one, const term& target, const range& indices) {
    if (one.kind != term::form::leaf || !one.is_split || !target.store ||
        !one.store->shares_memory_with(*target.store)) {
        return false;
    }
    const row_block own{one.store->own, {}};
    const layout read = view_in(one, indices, own).layout;
    const layout written = view_in(target, indices, own).layout;
    const std::int64_t rows = run_at(one.runs, indices.begin).rows_at(indices).size();
    return 2 * element_count(read.shape) >= rows * one.store->pitch &&
           !ir::same_elements(read, written, written.shape) && plan::may_overlap(read, written);
}

/// What one rank must send, receive and keep for a statement. Its cost grows with the number of
/// its neighbours, not with that of all ranks.
class halo_plan {
public:
    halo_plan(const channel& over, const replay& values, const placement& where,
              std::span<const term_ptr> written)
        : rank_{over.rank()}, ranks_{over.size()}, where_{where}, mine_{where.indices_of(rank_)} {
        where.add_to(details);
        for (const term* one : values.terms()) {
            add_term(*one);
        }
        tidy(incoming);
        tidy(outgoing);
        cut_segments();
        if (segments.size() + (interior ? 1 : 0) > 1) {
            keep_old_rows(values, written);
        }
    }

    std::vector<const shard*> stores;
    std::vector<parcel> incoming;
    std::vector<parcel> outgoing;
    /// This rank's own rows that are copied aside, since an earlier segment may overwrite them.
    std::vector<parcel> kept;
    /// The stores that the interior reads from `kept`. It reads the others in place.
    std::vector<const shard*> interior_reads_kept;

    std::optional<range> interior; ///< The longest range of indices that needs no other rank.
    std::vector<range> segments; ///< The other indices. In each, a leaf reads one run of one rank.

    bool needs_exchange = false; ///< The same on all ranks, even those with no message.
    digest details;

private:
    struct reading {
        std::size_t store;
        run rows;
    };

    void add_term(const term& one) {
        if (one.is_split) {
            for (const run& piece : one.runs) {
                cuts_.push_back(std::clamp(piece.indices.begin, mine_.begin, mine_.end));
            }
        }
        if (one.kind != term::form::leaf || element_count(one.extents) == 0) {
            return;
        }
        const auto store =
            static_cast<std::size_t>(std::ranges::find(stores, one.store.get()) - stores.begin());
        if (store == stores.size()) {
            stores.push_back(one.store.get());
            details = digest{details.value(), one.type, one.store->extents};
        }
        if (!one.is_split) {
            add_reading({store, {{0, where_.count()}, row_of(one, 0), 0}});
            return;
        }
        for (const run& piece : one.runs) {
            add_reading({store, piece});
        }
    }

    void add_reading(const reading& next) {
        readings_.push_back(next);
        const auto& [store, rows] = next;
        const partition& shares = stores[store]->shares;
        if (ranks_ == 1 || where_.matches(shares, rows)) {
            return;
        }
        needs_exchange = true;
        add_run(details, rows);

        const range wanted = intersection(rows.indices, mine_);
        const range holders = wanted.empty() ? range{} : shares.holders_of(rows.rows_at(wanted));
        for (auto peer = static_cast<int>(holders.begin); peer < holders.end; ++peer) {
            const range theirs = intersection(rows.indices_in(shares.share_of(peer)), wanted);
            if (!theirs.empty() && peer != rank_) {
                cuts_.insert(cuts_.end(), {theirs.begin, theirs.end});
                incoming.push_back({store, peer, rows.rows_at(theirs)});
            }
        }

        const range held = rows.indices_in(stores[store]->own);
        const range readers = held.empty() ? range{} : where_.ranks_of(held, ranks_);
        for (auto peer = static_cast<int>(readers.begin); peer < readers.end; ++peer) {
            const range theirs = intersection(held, where_.indices_of(peer));
            if (!theirs.empty() && peer != rank_) {
                outgoing.push_back({store, peer, rows.rows_at(theirs)});
            }
        }
    }

    [[nodiscard]] bool is_at_hand(const reading& one, const range& segment) const noexcept {
        return stores[one.store]->own.contains(one.rows.row_at(segment.begin));
    }

    void cut_segments() {
        cuts_.insert(cuts_.end(), {mine_.begin, mine_.end});
        std::ranges::sort(cuts_);
        for (std::size_t i = 1; i < cuts_.size(); ++i) {
            range next{cuts_[i - 1], cuts_[i]};
            if (next.empty()) {
                continue;
            }
            const bool needs_nobody = std::ranges::all_of(readings_, [&](const reading& one) {
                return !one.rows.indices.contains(next.begin) || is_at_hand(one, next);
            });
            if (needs_nobody && !interior) {
                interior = next;
                continue;
            }
            if (needs_nobody && next.size() > interior->size()) {
                std::swap(next, *interior);
            }
            segments.push_back(next);
        }
    }

    void keep_old_rows(const replay& values, std::span<const term_ptr> written) {
        for (const term_ptr& target : written) {
            std::vector<range> readers = segments;
            // The plain statement would copy these rows anyway, and so one copy serves all.
            if (interior && std::ranges::any_of(values.terms(), [&](const term* one) {
                    return is_mostly_overwritten(*one, *target, *interior);
                })) {
                readers.push_back(*interior);
                interior_reads_kept.push_back(target->store.get());
            }
            for (const reading& one : readings_) {
                for (const range& segment : readers) {
                    if (target->store && stores[one.store]->shares_memory_with(*target->store) &&
                        one.rows.indices.contains(segment.begin) && is_at_hand(one, segment)) {
                        kept.push_back({one.store, rank_, one.rows.rows_at(segment)});
                    }
                }
            }
        }
        tidy(kept);
    }

    int rank_;
    int ranks_;
    const placement& where_;
    range mine_;
    std::vector<reading> readings_;
    std::vector<std::int64_t> cuts_;
};

/// Host memory for some parcels, and the messages that carry them.
class mailbag {
public:
    mailbag(const halo_plan& plan, const std::vector<parcel>& parcels) {
        buffers_.reserve(parcels.size());
        for (const parcel& one : parcels) {
            const host_rows& rows = buffers_.emplace_back(*plan.stores[one.store], one.rows);
            messages_.push_back({one.peer, rows.bytes()});
        }
    }

    [[nodiscard]] std::span<host_rows> buffers() noexcept { return buffers_; }
    [[nodiscard]] std::span<const message> messages() const noexcept { return messages_; }

private:
    std::vector<host_rows> buffers_;
    std::vector<message> messages_;
};

} // namespace

placement::placement(const term& target) {
    if (target.store) {
        shares_ = target.store->shares;
        rows_ = element_count(target.extents) > 0 ? target.runs.front() : run{};
    }
}

range placement::indices_of(std::int64_t rank) const noexcept {
    return shares_ ? rows_.indices_in(shares_->share_of(rank)) : rows_.indices;
}

range placement::ranks_of(const range& indices, int ranks) const noexcept {
    const range computed = intersection(indices, rows_.indices);
    if (computed.empty()) {
        return {};
    }
    return shares_ ? shares_->holders_of(rows_.rows_at(computed)) : range{0, ranks};
}

bool placement::matches(const partition& shares, const run& rows) const noexcept {
    return shares_ && rows == rows_ && shares == *shares_;
}

std::optional<partition> placement::as_partition(int ranks) const {
    if (rows_.step < 0) {
        return std::nullopt;
    }
    std::vector<std::int64_t> counts(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
        counts[rank] = indices_of(rank).size();
    }
    return partition{counts};
}

void placement::add_to(digest& details) const noexcept {
    details.add(shares_ ? shares_->rows() : -1);
    add_run(details, rows_);
}

placement natural_placement(const replay& values, std::int64_t rows, int ranks) {
    for (const term* one : values.terms()) {
        if (one->kind == term::form::leaf && one->is_split && one->runs.size() == 1) {
            return {one->store->shares, one->runs.front()};
        }
    }
    return {partition{rows, ranks}, {{0, rows}}};
}

void for_each_segment(const char* operation, channel& over, replay& values, const placement& where,
                      std::span<const term_ptr> written, const segment_visitor& visit) {
    if (is_recording) {
        fail<value_error>("record: a graph cannot hold a statement on sharded arrays; use batch, "
                          "or record statements on u.local()");
    }
    expect_shared_scalars(over, values.terms());
    const halo_plan plan{over, values, where, written};
    if (plan.needs_exchange) {
        over.check_usable(operation);
    }
    mailbag outgoing{plan, plan.outgoing};
    mailbag incoming{plan, plan.incoming};
    for (host_rows& rows : outgoing.buffers()) {
        rows.start_download();
    }
    std::vector<std::pair<const shard*, row_block>> aside;
    for (const parcel& one : plan.kept) {
        const shard& store = *plan.stores[one.store];
        aside.emplace_back(&store, copy_of_rows(store, one.rows));
    }

    const auto find = [&](const shard& store, std::int64_t row, bool may_be_aside) {
        const auto found = std::ranges::find_if(aside, [&](const auto& one) {
            return may_be_aside && one.first == &store && one.second.rows.contains(row);
        });
        return found != aside.end() ? found->second : row_block{store.own, store.local.memory};
    };
    const auto for_interior = [&](const shard& store, std::int64_t row) {
        return find(store, row,
                    std::ranges::any_of(plan.interior_reads_kept, [&](const shard* one) {
                        return one->shares_memory_with(store);
                    }));
    };
    const auto for_others = [&](const shard& store, std::int64_t row) {
        return find(store, row, true);
    };
    visit(plan.interior,
          plan.interior ? values.on_rows(*plan.interior, for_interior) : values.on_blank_rows());

    // The step comes only now, so that a rank that has failed by here has not taken it.
    if (plan.needs_exchange) {
        for (host_rows& rows : outgoing.buffers()) {
            rows.wait();
        }
        const shard& first = *plan.stores.front();
        over.exchange({operation, first.type, first.extents, plan.details.value()},
                      outgoing.messages(), incoming.messages());
    }
    for (const host_rows& rows : incoming.buffers()) {
        aside.emplace_back(&rows.store(), rows.upload_aside());
    }

    for (const range& segment : plan.segments) {
        visit(segment, values.on_rows(segment, for_others));
    }
}

} // namespace kiln::detail::sharding
