"""The manual's links lead somewhere, and its C++ is cut from real files.

Each block of output must follow the code of an example, so that doc/examples/check_page.cmake
compares it with what that example prints.
"""

import re

from project import FENCED, LINK, ROOT, conclude, prose_of, read

README = ROOT / "README.md"
EXAMPLES = ROOT / "doc/examples"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "doc").glob("*.md"))]
CHECKED_LANGUAGES = {"cpp", "text"}
OTHER_LANGUAGES = {"sh", "console", "cmake", "python"}


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    for link in LINK.findall(re.sub(r"`[^`\n]*`", "", prose_of(page))):
        if "://" in link:
            continue
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"the link to {link} leads nowhere"


def squeezed(code):
    return " " + " ".join(code.split()) + " "


def programs_of(page):
    """The examples whose output check_page.cmake compares with this page."""
    name = re.escape(page.relative_to(ROOT).as_posix())
    pattern = rf"kiln_add_page\((\w+) {name}\)|/{name} -DSOURCE=\S*/(\w+)\.cpp"
    found = re.findall(pattern, read(EXAMPLES / "CMakeLists.txt"))
    return [EXAMPLES / f"{plain or launched}.cpp" for plain, launched in found]


def linked_sources(page):
    paths = [page.parent / link for link in LINK.findall(prose_of(page))]
    return [path for path in paths if path.suffix in {".cpp", ".hpp"} and path.exists()]


def is_cut_from(sources, code):
    return any(squeezed(code) in squeezed(read(source)) for source in sources)


def unchecked_code(page):
    programs = programs_of(page)
    follows_program = False
    for language, code in FENCED.findall(read(page)):
        start = code.strip().partition("\n")[0]
        if language not in CHECKED_LANGUAGES | OTHER_LANGUAGES:
            yield f"this block has no known language: {start}"
        elif language in CHECKED_LANGUAGES and "`" in code:
            yield f"kiln_add_page passes over a block with a backtick: {start}"
        elif language == "cpp":
            follows_program = is_cut_from(programs, code)
            if not follows_program and not is_cut_from(linked_sources(page), code):
                yield f"no example of the page and no linked file has this code: {start}"
        elif language == "text" and not follows_program:
            yield f"this output follows no code of a kiln_add_page: {start}"
    for line in re.findall(r"\n\n {4,}(.*;.*)", prose_of(page)):
        yield f"indented code must be in a fenced block: {line}"


def faults():
    listed = {link.partition("#")[0] for link in LINK.findall(read(README))}
    for page in PAGES:
        name = page.relative_to(ROOT).as_posix()
        if page != README and name not in listed:
            yield f"README.md does not lead to {name}"
        for fault in [*broken_links(page), *unchecked_code(page)]:
            yield f"{name}: {fault}"


conclude(faults())
