#include "cache/tally.hpp"

#include <unordered_set>

#include <kiln/counters.hpp>
#include <kiln/error.hpp>

#include "support/text.hpp"

namespace kiln::detail {

struct tally {
    tally* outer = nullptr;
    std::vector<std::shared_ptr<const codegen::program_text>> programs;
    std::unordered_set<const codegen::program_text*> seen;
    std::size_t compiles = 0;
    std::size_t source_builds = 0;
    std::size_t launches = 0;
};

namespace {

constinit thread_local tally* innermost = nullptr;
constinit thread_local int prohibitions = 0;

} // namespace

void cache::count_use(const std::shared_ptr<const codegen::program_text>& program) {
    for (tally* one = innermost; one != nullptr; one = one->outer) {
        if (one->seen.insert(program.get()).second) {
            one->programs.push_back(program);
        }
    }
}

void cache::count_compile() noexcept {
    for (tally* one = innermost; one != nullptr; one = one->outer) {
        ++one->compiles;
        ++one->source_builds;
    }
}

void cache::count_launch() noexcept {
    for (tally* one = innermost; one != nullptr; one = one->outer) {
        ++one->launches;
    }
}

void cache::check_compile_allowed(const codegen::program_text& program) {
    if (prohibitions > 0) {
        fail<unexpected_compile>("forbid_compiles: this shape is new: ", program.description);
    }
}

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
        texts.push_back(program->source);
    }
    return texts;
}

forbid_compiles::forbid_compiles() noexcept { ++detail::prohibitions; }
forbid_compiles::~forbid_compiles() { --detail::prohibitions; }

} // namespace kiln
