"""Each public name has an entry that says what it does, what it throws and whether it waits.

The argument is the folder of Doxygen's XML. tools/reference/Doxyfile has the tags to write.
"""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

from project import conclude
from public_names import public_entities, public_macros

BOTH = "Exceptions and waits"


def text_of(element, tag):
    return "".join(word for child in element.findall(tag) for word in child.itertext()).strip()


def needs_no_entry(member):
    """It is private, or does only what C++ says that such a member does."""
    arguments = text_of(member, "argsstring")
    return (
        member.get("prot") != "public"
        or re.search(r"= ?(default|delete)$", arguments)
        or (text_of(member, "name").startswith("~") and "noexcept(false)" not in arguments)
        or re.fullmatch(r"\(\w+ &&other\) ?&? ?noexcept", arguments)
    )


def can_throw_or_wait(member):
    if member.get("kind") == "define":
        return member.find("param") is not None
    if member.get("kind") == "variable":
        return "joiner" in text_of(member, "type")  # A function object, such as `concat`.
    is_noexcept = re.search(r"noexcept(?!\()", text_of(member, "argsstring"))
    return member.get("kind") in ("function", "friend") and not is_noexcept


def omissions(member, is_first_overload):
    if not text_of(member, "briefdescription"):
        yield "does not say what it does"
    if not can_throw_or_wait(member):
        return
    titles = {title.text for title in member.iter("title")}
    lists_errors = member.find(".//parameterlist[@kind='exception']") is not None
    if not (lists_errors or titles & {"Exceptions", BOTH}):
        yield "does not say what it throws"
    if not titles & {"Waits", BOTH}:
        yield "does not say whether it waits"
    if is_first_overload and "overload above" in text_of(member, "detaileddescription"):
        yield "refers to an overload above it, and there is none"


def scope_of(compound):
    return text_of(compound, "compoundname").partition("<")[0]


def entry_faults(compounds):
    for compound in compounds:
        is_class = compound.get("kind") in ("class", "struct", "concept")
        if is_class and not text_of(compound, "briefdescription"):
            yield f"{scope_of(compound)} does not say what it is"
        seen = set()
        for member in compound.iter("memberdef"):
            if needs_no_entry(member):
                continue
            name = text_of(member, "name")
            header = member.find("location").get("file")
            for omission in omissions(member, name not in seen):
                yield f"{header}: {name}{text_of(member, 'argsstring')} {omission}"
            seen.add(name)


def listed_names(compounds):
    for compound in compounds:
        scope = scope_of(compound)
        yield scope
        for member in compound.iter("memberdef"):
            name = text_of(member, "name")
            yield name if member.get("kind") == "define" else f"{scope}::{name}"
            for value in member.iter("enumvalue"):
                yield f"{scope}::{name}::{text_of(value, 'name')}"


def faults(folder, declared):
    """`declared` comes from the compiler, since Doxygen silently skips what it cannot parse."""
    compounds = [
        compound
        for path in Path(folder).glob("*.xml")
        for compound in ElementTree.parse(path).iter("compounddef")
    ]
    missing = declared - set(listed_names(compounds))
    return sorted({*entry_faults(compounds), *(f"{name} has no entry" for name in missing)})


def declared_names():
    names = public_macros()
    for one in public_entities():
        name = "::".join([*one.scope, one.name])
        members = one.members - {one.name}
        names |= {name, *(f"{name}::{member}" for member in members)}
    return names


if __name__ == "__main__":
    conclude(faults(sys.argv[1], declared_names()))
