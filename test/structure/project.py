"""What the checks in this folder share: where the files are, Markdown, and the verdict."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)\)")


def read(path):
    return path.read_text(encoding="utf-8")


def prose_of(page):
    """The page without its blocks of code."""
    return FENCED.sub("", read(page))


def section(page, title):
    """The prose from a heading to the next one."""
    return re.search(rf"^#+ {title}\n(.*?)(^#|\Z)", prose_of(page), re.MULTILINE | re.DOTALL)[1]


def conclude(faults):
    sys.exit("\n".join(faults) or None)
