#include "cache/program_cache.hpp"

#include "cache/tally.hpp"
#include "runtime/timeline.hpp"

namespace kiln::detail::cache {

compiled_ptr program_cache::get(const ir::formula& code) {
    return use(find_or_add<ir::formula>(code, ir::hash_of(code)),
               [&] { return codegen::generate(code, owner_.device().target); });
}

compiled_ptr program_cache::get(const codegen::library_key& key) {
    return use(find_or_add<codegen::library_key>(key, std::hash<std::string_view>{}(key.name)),
               [&] { return codegen::generate(key, owner_.device().target); });
}

compiled_ptr program_cache::get(const program_writer& writer) {
    const std::string_view key = writer.key();
    return use(find_or_add<std::string>(key, std::hash<std::string_view>{}(key)),
               [&] { return writer.write(owner_.device().target); });
}

template <class Generate>
compiled_ptr program_cache::use(entry& found, const Generate& generate) {
    if (!found.ready.load(std::memory_order_acquire)) {
        const std::lock_guard lock{found.building};
        if (!found.ready.load(std::memory_order_relaxed)) {
            const std::int64_t begin = runtime::host_clock();
            found.program = build(generate());
            owner_.timeline().add_program(*found.program->binary, found.program->text->description,
                                          begin);
            found.ready.store(true, std::memory_order_release);
        }
    }
    count_use(found.program->text);
    return found.program;
}

template <class Stored, class Key>
program_cache::entry& program_cache::find_or_add(const Key& key, std::size_t hash) {
    const std::lock_guard lock{mutex_};
    for (auto [next, end] = entries_.equal_range(hash); next != end; ++next) {
        const Stored* const known = std::get_if<Stored>(&next->second.key);
        if (known != nullptr && *known == key) {
            return next->second;
        }
    }
    entry& added =
        entries_.emplace(std::piecewise_construct, std::tuple{hash}, std::tuple{})->second;
    added.key.emplace<Stored>(key);
    return added;
}

compiled_ptr program_cache::build(codegen::program_text text) {
    check_compile_allowed(text);
    auto program = std::make_shared<compiled>();
    program->binary = std::make_shared<runtime::program>(
        owner_.handle(), owner_.device(), text.source,
        runtime::build_options(owner_.device(), text.sizes.sweep.register_limit));
    for (const codegen::entry_point& point : text.entries) {
        program->kernels.push_back(&program->binary->make_kernel(point.name));
    }
    program->text = std::make_shared<const codegen::program_text>(std::move(text));
    count_compile();
    return program;
}

} // namespace kiln::detail::cache
