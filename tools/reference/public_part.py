"""Prints the part of a header that belongs in the reference. Doxygen calls it on each header.

It relies on the layout that clang-format gives, and leaves blank lines so that
the line numbers in Doxygen's warnings stay close.
"""

import re
import sys
from pathlib import Path

FLAGS = re.MULTILINE | re.DOTALL
OPENING_COMMENT = re.compile(r"\A(?://[^\n]*\n)+")
DETAIL = re.compile(r"^namespace ((?:kiln::)?detail)(\S*) \{$.*?^\} // namespace \1\2$", FLAGS)
MACRO = r"^#define (?:[^\n]*\\\n)*[^\n]*$"
# The classes in `detail` from which public classes inherit members.
BASE = (
    r"^(?:///[^\n]*\n)*template [^\n]*\n"
    r"class (?:members|sharded_members|axis_list|host_elements_owner) .*?^\};$"
)
# What nobody can call or look up, or Doxygen cannot parse.
LEFT_OUT = {
    "refusals": r"(?<!#define )\bKILN_DETAIL_REFUSE(_CONVERSION)?\(.*?_REFUSED;",
    "constraints": r"^( +)requires\b[^\n]*(\n\1 +[^\n]*)*",
    "deduction guides": r"^template [^\n]*\n\w+\([^\n]*\) -> [^\n]*;$",
    "conditions of explicit": r"explicit\([^()]*\)",
    "attributes": r"\[\[nodiscard\]\] ",
    "friend classes": r"^ +friend struct [^\n]*",
    "private structs": r"^ +struct \{$.*?\} data_;",
    "internal operations": r"^ +X\(\w+, +\d, internal,[^\n]*",
    "specializations for Boost": r"^namespace boost.*",
    "specializations for std": r"^template <>\nstruct std::.*",
}


def blank(text: str) -> str:
    """Only the line breaks of `text`, with the backslashes that continue a macro."""
    return "".join(re.findall(r"\\?\n", text)) + ("\\" if text.endswith("\\") else "")


def without_detail(block: re.Match[str]) -> str:
    """A `detail` namespace with nothing left in it but macros and base classes."""
    pieces = re.split(f"({MACRO}|{BASE})", block[0], flags=FLAGS)
    kept = "".join(piece if i % 2 else blank(piece) for i, piece in enumerate(pieces))
    return f"namespace {block[1]}::bases {{{kept}}}"


def as_group(text: str, header: str) -> str:
    """Gives the header a page, which starts with its opening comment and lists its names."""
    group = re.sub(r"\W", "_", header)
    text = OPENING_COMMENT.sub(
        lambda opening: (
            re.sub(r"^//", "", opening[0], flags=FLAGS)
            .rstrip()
            .join([f"/** \\defgroup {group} {header}\n", " */\n"])
        ),
        text,
    )
    text = re.sub(
        r"^namespace (?![\w:]*detail)[\w:]+ \{$",
        rf"\g<0> /** \\addtogroup {group} */ /** @{{ */",
        text,
        flags=FLAGS,
    )
    text = re.sub(r"^\} // namespace [\w:]+$", "/** @} */ }", text, flags=FLAGS)
    return re.sub(r"^(///[^\n]*)(?=\n#define)", rf"\1 \\ingroup {group}", text, flags=FLAGS)


def public_part(path: Path) -> str:
    text = DETAIL.sub(without_detail, path.read_text(encoding="utf-8"))
    for pattern in LEFT_OUT.values():
        text = re.sub(pattern, lambda found: blank(found[0]), text, flags=FLAGS)
    text = text.replace("protected:", "private:")
    header = path.as_posix().rpartition("include/kiln/")[2]
    return text if header.startswith("detail/") else as_group(text, header)


if __name__ == "__main__":
    sys.stdout.write(public_part(Path(sys.argv[1])))
