#include "cache/foreign.hpp"

#include <atomic>

#include <kiln/error.hpp>

#include "cache/difference.hpp"
#include "device/lifetime.hpp"
#include "support/call_site.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace kiln::detail::cache {

foreign_program compile_foreign(const std::string& description,
                                const std::function<void()>& compile, const foreign_text& known) {
    if (forbids_compiles()) {
        fail<unexpected_compile>("forbid_compiles: this shape is new: ", description,
                                 call_site::here().as_note());
    }
    const runtime::compiling guard;
    compile();
    if (log_topics::from_environment().compiles) {
        write_log(concat("another library ",
                         known.is_from_source ? "built a program from source"
                                              : "loaded a program from disk",
                         "\n  new shape: ", description, call_site::here().as_note()));
    }
    static std::atomic<std::uint64_t> count{0};
    auto text = std::make_shared<codegen::program_text>();
    text->description = description;
    text->source = known.source.empty() ? concat("// ", description, '\n') : known.source;
    const std::string key = known.identity.empty() ? concat("foreign ", ++count) : known.identity;
    foreign_program program = std::make_shared<shape_record>(shape_record{key, text});
    count_compile(program, nullptr, known.is_from_source);
    return program;
}

} // namespace kiln::detail::cache
