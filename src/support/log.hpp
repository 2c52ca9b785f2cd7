// What kiln says on standard error: the topics of KILN_LOG, and warnings.
#pragma once

#include <string_view>

namespace kiln::detail {

struct log_topics {
    bool compiles = false;

    /// As KILN_LOG asks. An unknown topic gets a warning.
    static log_topics from_environment();
};

/// Writes `text` in one piece, so that threads and processes do not mix their lines.
void write_log(std::string_view text);

/// Writes a warning, unless this process has had one about `subject`.
void warn_once(std::string_view subject, std::string_view text);

} // namespace kiln::detail
