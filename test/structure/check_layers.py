"""A folder of src/ includes only from folders in lower layers, as doc/architecture.md has them."""

import re

from project import ROOT, conclude, read

SOURCES = ROOT / "src"


def faults():
    rows = re.findall(
        r"^\| (\d+) \| `src/(\w+)/`", read(ROOT / "doc/architecture.md"), re.MULTILINE
    )
    layers = {folder: int(layer) for layer, folder in rows}
    folders = {path.name for path in SOURCES.iterdir() if path.is_dir()}
    for folder in sorted(folders ^ set(layers)):
        yield f"src/{folder}/ must be both in the tree and in the table of doc/architecture.md"
    for folder in sorted(folders & set(layers)):
        for path in sorted((SOURCES / folder).rglob("*.[ch]pp")):
            for other in re.findall(r'^#include "([^/"]+)/', read(path), re.MULTILINE):
                if other != folder and layers.get(other, layers[folder]) >= layers[folder]:
                    yield f"{path.relative_to(ROOT)} includes from {other}/, which is not below it"
    for path in sorted((ROOT / "include").rglob("*.hpp")):
        if '#include "' in read(path):
            yield f"{path.relative_to(ROOT)} includes a header that is not installed"


conclude(faults())
