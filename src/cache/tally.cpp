#include "cache/tally.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <kiln/counters.hpp>

#include "cache/difference.hpp"
#include "support/call_site.hpp"
#include "support/text.hpp"

namespace kiln::detail {

struct tally {
    tally* outer = nullptr;
    std::vector<cache::record_ptr> programs;
    std::vector<call_site> first_uses; ///< Of each program.
    std::unordered_set<const cache::shape_record*> seen;
    /// By position in `programs`: what was nearest in the cache when that one compiled.
    std::unordered_map<std::size_t, cache::record_ptr> nearest_cached;
    std::size_t compiles = 0;
    std::size_t source_builds = 0;
    std::size_t launches = 0;

    /// The position of `program` in `programs`, or their count. It compares keys, because a program
    /// that was evicted comes back with a new record.
    [[nodiscard]] std::size_t position_of(const cache::shape_record& program) const {
        const auto is_same = [&](const cache::record_ptr& other) {
            return other->context == program.context && other->key == program.key;
        };
        return static_cast<std::size_t>(std::ranges::find_if(programs, is_same) - programs.begin());
    }

    std::size_t add(const cache::record_ptr& program) {
        const std::size_t position = position_of(*program);
        if (position == programs.size()) {
            first_uses.push_back(call_site::here());
            programs.emplace_back();
        }
        seen.erase(programs[position].get());
        seen.insert(program.get());
        programs[position] = program;
        return position;
    }

    /// The program most like the one at `position`, among those that this counter and the outer
    /// ones saw before it, and those that the cache held.
    [[nodiscard]] cache::record_ptr nearest_before(std::size_t position) const {
        const cache::shape_record& program = *programs[position];
        std::vector<cache::record_ptr> earlier;
        for (const tally* one = this; one != nullptr; one = one->outer) {
            earlier.insert(earlier.end(), one->programs.begin(),
                           one->programs.begin() +
                               static_cast<std::ptrdiff_t>(one->position_of(program)));
        }
        if (const auto cached = nearest_cached.find(position); cached != nearest_cached.end()) {
            earlier.push_back(cached->second);
        }
        return cache::nearest_to(program, earlier);
    }
};

namespace {

constinit thread_local tally* innermost = nullptr;
constinit thread_local int prohibitions = 0;
constinit thread_local cache::record_list* stored = nullptr;

} // namespace

cache::storing_launches::storing_launches(record_list* used) noexcept
    : outer_{std::exchange(stored, used)} {}

cache::storing_launches::~storing_launches() { stored = outer_; }

void cache::count_use(const record_ptr& program) {
    if (stored != nullptr && std::ranges::find(*stored, program) == stored->end()) {
        stored->push_back(program);
    }
    for (tally* one = innermost; one != nullptr; one = one->outer) {
        if (!one->seen.contains(program.get())) {
            one->add(program);
        }
    }
}

void cache::count_compile(const record_ptr& program, const record_ptr& nearest,
                          bool is_from_source) {
    if (stored != nullptr) {
        stored->push_back(program);
    }
    for (tally* one = innermost; one != nullptr; one = one->outer) {
        const std::size_t position = one->add(program);
        if (nearest) {
            one->nearest_cached.emplace(position, nearest);
        }
        ++one->compiles;
        one->source_builds += is_from_source ? 1 : 0;
    }
}

void cache::count_launch() noexcept {
    for (tally* one = stored == nullptr ? innermost : nullptr; one != nullptr; one = one->outer) {
        ++one->launches;
    }
}

bool cache::is_counting() noexcept { return innermost != nullptr; }
bool cache::forbids_compiles() noexcept { return prohibitions > 0; }

} // namespace kiln::detail

namespace kiln {

compile_counter::compile_counter() : tally_{std::make_unique<detail::tally>()} {
    tally_->outer = detail::innermost;
    detail::innermost = tally_.get();
}

compile_counter::~compile_counter() {
    // Counters on the heap need not die in order.
    for (detail::tally** link = &detail::innermost; *link != nullptr; link = &(*link)->outer) {
        if (*link == tally_.get()) {
            *link = tally_->outer;
            break;
        }
    }
}

std::size_t compile_counter::shapes() const noexcept { return tally_->programs.size(); }
std::size_t compile_counter::compiles() const noexcept { return tally_->compiles; }
std::size_t compile_counter::source_builds() const noexcept { return tally_->source_builds; }
std::size_t compile_counter::launches() const noexcept { return tally_->launches; }

std::vector<std::string> compile_counter::sources() const {
    std::vector<std::string> texts;
    texts.reserve(shapes());
    for (const auto& program : tally_->programs) {
        texts.push_back(program->text->source);
    }
    return texts;
}

std::string compile_counter::report(std::size_t first) const {
    constexpr std::size_t most_shown = 20;
    std::string text;
    for (std::size_t i = first; i < shapes(); ++i) {
        if (i - first == most_shown) {
            return detail::concat(text, "and ", shapes() - i, " more\n");
        }
        const detail::cache::shape_record& program = *tally_->programs[i];
        const detail::cache::record_ptr nearest = tally_->nearest_before(i);
        text += detail::concat("shape ", i - first + 1, ": ", program.text->description,
                               tally_->first_uses[i].as_note(),
                               nearest ? compare_with(program, nearest) : "", '\n');
    }
    return text;
}

forbid_compiles::forbid_compiles() noexcept { ++detail::prohibitions; }
forbid_compiles::~forbid_compiles() { --detail::prohibitions; }

} // namespace kiln
