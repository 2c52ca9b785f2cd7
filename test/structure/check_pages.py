"""The manual's links lead somewhere, and none of its C++ escapes doc/examples/check_page.cmake."""

import re

from project import FENCED, LINK, ROOT, conclude, prose_of, read

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "doc").glob("*.md"))]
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


def unchecked_code(page):
    registrations = read(ROOT / "doc/examples/CMakeLists.txt")
    name = re.escape(page.relative_to(ROOT).as_posix())
    is_registered = re.search(rf"[ /]{name}\b", registrations)
    for language, code in FENCED.findall(read(page)):
        start = code.strip().partition("\n")[0]
        if language not in CHECKED_LANGUAGES | OTHER_LANGUAGES:
            yield f"this block has no known language: {start}"
        elif language == "cpp" and not is_registered:
            yield f"no kiln_add_page checks this block: {start}"
        elif language in CHECKED_LANGUAGES and "`" in code:
            yield f"kiln_add_page passes over a block with a backtick: {start}"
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
