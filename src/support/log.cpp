#include "support/log.hpp"

#include <cstdio>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "support/environment.hpp"
#include "support/text.hpp"

namespace kiln::detail {

log_topics log_topics::from_environment() {
    const std::string asked = environment("KILN_LOG");
    log_topics topics;
    for (const std::string_view word : split(asked, ',')) {
        if (word == "compiles" || word == "all" || word == "on" || word == "1") {
            topics.compiles = true;
        } else if (!word.empty() && word != "off" && word != "0") {
            warn_once("KILN_LOG", concat("KILN_LOG has the unknown topic \"", word,
                                         "\"; it takes compiles, all or off, with "
                                         "commas between them"));
        }
    }
    return topics;
}

void write_log(std::string_view text) {
    const std::string line = concat("kiln: ", text, '\n');
    std::fwrite(line.data(), 1, line.size(), stderr);
}

void warn_once(std::string_view subject, std::string_view text) {
    struct history {
        std::mutex mutex;
        std::set<std::string, std::less<>> subjects;
    };
    // Never destroyed, because programs are saved while the process exits.
    static auto* const past = new history;
    const std::lock_guard lock{past->mutex};
    if (past->subjects.emplace(subject).second) {
        write_log(concat("warning: ", text));
    }
}

} // namespace kiln::detail
