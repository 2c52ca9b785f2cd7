#include "cache/program_cache.hpp"

#include "cache/tally.hpp"

namespace kiln::detail::cache {

compiled& program_cache::get(const ir::formula& code) {
    entry& found = find_or_add(code);
    if (!found.ready.load(std::memory_order_acquire)) {
        build(found);
    }
    count_use(found.program.text);
    return found.program;
}

program_cache::entry& program_cache::find_or_add(const ir::formula& code) {
    const std::size_t hash = ir::hash_of(code);
    const std::lock_guard lock{mutex_};
    for (auto [next, end] = entries_.equal_range(hash); next != end; ++next) {
        if (next->second.key == code) {
            return next->second;
        }
    }
    entry& added =
        entries_.emplace(std::piecewise_construct, std::tuple{hash}, std::tuple{})->second;
    added.key = code;
    return added;
}

void program_cache::build(entry& missing) {
    const std::lock_guard lock{missing.building};
    if (missing.ready.load(std::memory_order_relaxed)) {
        return;
    }
    compiled& program = missing.program;
    program.text = std::make_shared<const codegen::program_text>(
        codegen::generate(missing.key, owner_.device().target));
    check_compile_allowed(*program.text);
    program.kernels.clear();
    program.binary.emplace(owner_.handle(), owner_.device(), program.text->source);
    for (const codegen::entry_point& point : program.text->entries) {
        program.kernels.push_back(program.binary->make_kernel(point.name));
    }
    count_compile();
    missing.ready.store(true, std::memory_order_release);
}

} // namespace kiln::detail::cache
