"""The manual mentions every setting, and the `kiln` command's help those that concern it."""

import re

from project import ROOT, conclude, read


def found(pattern, paths):
    return set(re.findall(pattern, "".join(map(read, paths))))


def faults():
    variables = found(r'environment\("(KILN_\w+)"\)', ROOT.glob("src/*/*.cpp"))
    flags = found(r'"(--[a-z]+)"', ROOT.glob("src/tool/*.cpp"))
    options = found(r"option\((KILN_\w+)", [ROOT / "CMakeLists.txt", *ROOT.glob("cmake/*.cmake")])
    if not (variables and flags and options):
        yield "the sources seem to have no variables, no flags or no options"
    for settings, where in [
        (variables | flags | options, "doc/*.md"),
        (variables | flags, "src/tool/main.cpp"),
    ]:
        for setting in settings - found(r"KILN_\w+|--[a-z]+", ROOT.glob(where)):
            yield f"{where} does not mention {setting}"


conclude(sorted(faults()))
