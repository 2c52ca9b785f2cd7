"""The check of the reference finds each kind of omission in a header that Doxygen has read."""

import subprocess
import tempfile
from pathlib import Path

from check_entries import faults
from project import ROOT, conclude, read

HEADER = r"""// A sample.
#define KILN_DETAIL_MAKE(name) void name(int x);

/// The library.
namespace kiln {

/// Does it. \usual \nowait
void whole(int x);
/// The same. \likewise
void whole(double x);
void whole(char x);
/// Needs no tags.
void safe() noexcept;
/// Does it. \lazy
void no_errors();
/// Does it.
/// \throws value_error always.
void no_waiting();
/// \usual \waits
void only_tags();
/// The same. \likewise
void first();
/// Does it. \usual
KILN_DETAIL_MAKE(generated)

/// A result.
struct result {
    int bare;
};

struct unexplained {};

} // namespace kiln
"""
DECLARED = {
    "kiln::whole",
    "kiln::generated",
    "kiln::result::bare",
    "kiln::unexplained",
    "kiln::lost",
}
EXPECTED = {
    "whole(char x) does not say what it does",
    "whole(char x) does not say what it throws",
    "whole(char x) does not say whether it waits",
    "no_errors() does not say what it throws",
    "no_waiting() does not say whether it waits",
    "only_tags() does not say what it does",
    "first() refers to an overload above it, and there is none",
    "generated(int x) does not say whether it waits",
    "bare does not say what it does",
    "kiln::unexplained does not say what it is",
    "kiln::lost has no entry",
}

with tempfile.TemporaryDirectory() as folder:
    header = Path(folder, "include/kiln/sample.hpp")
    header.parent.mkdir(parents=True)
    header.write_text(HEADER, encoding="utf-8")
    settings = read(ROOT / "tools/reference/Doxyfile") + (
        f'INPUT = "{header}" tools/reference/main_page.md\n'
        f'OUTPUT_DIRECTORY = "{folder}"\n'
        # The main page links to headers that are not here.
        "GENERATE_HTML = NO\nWARN_AS_ERROR = NO\n"
    )
    subprocess.run(
        ["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True, capture_output=True
    )
    reported = {fault.rpartition(".hpp: ")[2] for fault in faults(Path(folder, "xml"), DECLARED)}

conclude(
    [f"the check missed this: {fault}" for fault in sorted(EXPECTED - reported)]
    + [f"the check wrongly reported this: {fault}" for fault in sorted(reported - EXPECTED)]
)
