"""Lists what the headers declare in namespace kiln, outside `detail`."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from itertools import pairwise

from project import ROOT, read

INCLUDE = ROOT / "include"
TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\w+|::|->|[<>=!]=|&&|\|\||\S""")
CLOSERS = {"(": ")", "[": "]", "{": "}"}
TAKES_PARENTHESES = {"requires", "noexcept", "decltype", "sizeof", "explicit", "&&", "||"}


@dataclass
class Group:
    """The tokens between a pair of brackets."""

    opener: str
    items: list


@dataclass
class Entity:
    scope: tuple
    name: str
    members: set = field(default_factory=set)
    bases: set = field(default_factory=set)


def preprocessed():
    """All the headers with their macros expanded, and without those of any other library."""
    seen = {INCLUDE / "kiln/mpi/refused.hpp"}  # No call of its functions compiles.

    def inlined(path):
        if path in seen or not path.is_file():
            return ""
        seen.add(path)
        text = read(path).replace("#pragma once", "")
        return re.sub(r"#include <(.*)>", lambda found: inlined(INCLUDE / found[1]), text)

    whole = "".join(inlined(path) for path in sorted(INCLUDE.rglob("*.hpp")))
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-E", "-P", "-x", "c++", "-"]
    return subprocess.run(
        command, input=whole, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def nested(tokens, closer=None):
    items = []
    for token in tokens:
        if token == closer:
            break
        items.append(Group(token, nested(tokens, CLOSERS[token])) if token in CLOSERS else token)
    return items


def is_group(item, opener):
    return isinstance(item, Group) and item.opener == opener


def declarations(items):
    """Cuts at each semicolon and access specifier, and after each body."""
    current = []
    for item, following in pairwise([*items, None]):
        current.append(item)
        ends_body = is_group(item, "{") and following not in (",", ";")
        ends_access = item == ":" and current[0] in ("public", "protected", "private")
        if item == ";" or ends_access or (ends_body and not is_group(following, "{")):
            yield current
            current = []


def head_of(declaration):
    """Without attributes, templates' parameters and arguments, and parenthesised conditions."""
    head = []
    depth = 0
    for item in declaration:
        if item == "operator":
            return []
        depth += (item == "<") - (item == ">")
        is_condition = is_group(item, "(") and head and str(head[-1]) in TAKES_PARENTHESES
        if not (depth or is_condition or is_group(item, "[") or item in (">", "template")):
            head.append(item)
    return head


def record(scope, head, keyword):
    """A class or an enumeration, with its public members or its values."""
    words = [item for item in head[head.index(keyword) + 1 :] if item not in ("class", ";")]
    entity = Entity(scope, words[0])
    if not is_group(words[-1], "{"):
        return entity
    body = words[-1].items
    if keyword == "enum":
        entity.members = {item for item in body if item != ","}
    else:
        entity.bases = set(words[1:-1])
        entity.members = {one.name for one in entities(scope, body, keyword == "struct")}
    return entity


def entities(scope, items, is_public=True):
    for declaration in declarations(items):
        head = head_of(declaration)
        keyword = next((item for item in head if item in ("enum", "class", "struct")), None)
        if not head or head[0] == "static_assert" or (head[0] == "friend" and keyword):
            continue
        if head[-1] == ":":
            is_public = head[0] == "public"
        elif head[0] == "namespace":
            inner = [word for word in head[1:-1] if word != "::"]
            yield from entities((*scope, *inner), head[-1].items)
        elif is_public and keyword:
            yield record(scope, head, keyword)
        elif is_public and (head[0] != "using" or "=" in head):
            end = next(i for i, x in enumerate(head) if isinstance(x, Group) or x in ("=", ";"))
            if head[end - 1] != "requires":
                yield Entity(scope, head[end - 1])


def public_entities():
    """Each class has the members that it inherits, too."""
    found = list(entities((), nested(iter(TOKEN.findall(preprocessed())))))
    bases = [one for one in found if one.scope == ("kiln", "detail", "bases")]
    public = [one for one in found if one.scope[:1] == ("kiln",) and "detail" not in one.scope]
    for entity in bases + public:
        for base in bases:
            if base.name in entity.bases:
                entity.members |= base.members - {base.name}
    return public


def public_macros():
    text = "".join(read(path) for path in INCLUDE.rglob("*.hpp"))
    return set(re.findall(r"^#define (KILN_(?!DETAIL_)\w+)", text, re.MULTILINE))
