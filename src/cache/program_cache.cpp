#include "cache/program_cache.hpp"

#include "cache/tally.hpp"

namespace kiln::detail::cache {

compiled& program_cache::get(const ir::formula& code) {
    return use(find_or_add(code, ir::hash_of(code)));
}

compiled& program_cache::get(const codegen::library_key& key) {
    return use(find_or_add(key, std::hash<std::string_view>{}(key.name)));
}

compiled& program_cache::use(entry& found) {
    if (!found.ready.load(std::memory_order_acquire)) {
        build(found);
    }
    count_use(found.program.text);
    return found.program;
}

template <class Key>
program_cache::entry& program_cache::find_or_add(const Key& key, std::size_t hash) {
    const std::lock_guard lock{mutex_};
    for (auto [next, end] = entries_.equal_range(hash); next != end; ++next) {
        const Key* const known = std::get_if<Key>(&next->second.key);
        if (known != nullptr && *known == key) {
            return next->second;
        }
    }
    entry& added =
        entries_.emplace(std::piecewise_construct, std::tuple{hash}, std::tuple{})->second;
    added.key = key;
    return added;
}

void program_cache::build(entry& missing) {
    const std::lock_guard lock{missing.building};
    if (missing.ready.load(std::memory_order_relaxed)) {
        return;
    }
    compiled& program = missing.program;
    const auto generate = [&](const auto& key) {
        return codegen::generate(key, owner_.device().target);
    };
    program.text = std::make_shared<const codegen::program_text>(std::visit(generate, missing.key));
    check_compile_allowed(*program.text);
    program.kernels.clear();
    program.binary.emplace(
        owner_.handle(), owner_.device(), program.text->source,
        runtime::build_options(owner_.device(), program.text->sizes.sweep.register_limit));
    for (const codegen::entry_point& point : program.text->entries) {
        program.kernels.push_back(program.binary->make_kernel(point.name));
    }
    count_compile();
    missing.ready.store(true, std::memory_order_release);
}

} // namespace kiln::detail::cache
