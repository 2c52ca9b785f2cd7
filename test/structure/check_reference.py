"""doc/reference.md has every public name, and each name in its index is on the page it links to."""

import re

from project import LINK, ROOT, conclude, prose_of, read, section
from public_names import public_entities, public_macros

REFERENCE = ROOT / "doc/reference.md"


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", text))))


def index_rows():
    """For each row: the names in its first column, and those on the page that it links to."""
    for row in section(REFERENCE, "Index").splitlines():
        if row.startswith("|") and (link := LINK.search(row)):
            page = REFERENCE.parent / link[1].partition("#")[0]
            yield words_in_code(row.split("|")[1]), page.name, words_in_code(prose_of(page))


def name_faults():
    entities = public_entities()
    rows = list(index_rows())
    defined_here = words_in_code(prose_of(REFERENCE).replace(section(REFERENCE, "Index"), ""))
    declared = {one.name for one in entities} | public_macros()
    in_kiln = {one.name for one in entities if one.scope == ("kiln",)}
    namespaces = {word for one in entities for word in one.scope}

    for names, page, on_page in rows:
        for name in names - declared - namespaces:
            yield f"the index lists {name}, which no header declares"
        for name in (names & declared) - on_page:
            yield f"the index leads to {page} for {name}, which is not there"
    for macro in public_macros() - defined_here - {name for row in rows for name in row[0]}:
        yield f"the macro {macro} is not in the reference"
    for one in entities:
        full_name = "::".join([*one.scope, one.name])
        # A function for sharded values is explained with its namesake.
        namespace = set() if one.name in in_kiln else set(one.scope[1:])
        homes = [on_page for names, _, on_page in rows if {one.name, *namespace} <= names]
        if not homes and (namespace or one.name not in defined_here):
            yield f"{full_name} is not in the reference"
        for member in one.members - defined_here.union(*homes):
            yield f"{full_name}::{member} is neither in the reference nor on its own page"


def setting_faults():
    def found(pattern, paths):
        return set(re.findall(pattern, "".join(map(read, paths))))

    variables = found(r'environment\("(KILN_\w+)"\)', ROOT.glob("src/*/*.cpp"))
    flags = found(r'"(--[a-z]+)"', ROOT.glob("src/tool/*.cpp"))
    options = found(r"option\((KILN_\w+)", [ROOT / "CMakeLists.txt", *ROOT.glob("cmake/*.cmake")])
    for settings, path in [
        (variables, "doc/reference.md"),
        (variables | flags, "src/tool/main.cpp"),
        (flags, "doc/cache.md"),
        (options, "doc/building.md"),
    ]:
        if not settings:
            yield f"no settings were found for {path}"
        for setting in settings - found(r"KILN_\w+|--[a-z]+", [ROOT / path]):
            yield f"{path} does not mention {setting}"


conclude(sorted({*name_faults(), *setting_faults()}))
