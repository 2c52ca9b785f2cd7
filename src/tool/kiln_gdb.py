"""Makes gdb print the type, the shape and the strides of kiln's arrays, views and expressions.

Load it with `source PREFIX/share/kiln/kiln_gdb.py`. It calls nothing in the program, so it also
works on a core file. The library usually has no debugging information, so this reads kiln's objects
as words. The test `gdb` fails when one of the offsets below no longer fits.
"""

import re
import struct
from typing import Any

import gdb

MAX_NDIM = 16
DATA_IN_STATE = 8  # detail::view_state::data
SIZED_IN_TREE = 32  # detail::tree::sized
PUBLIC_TYPE = re.compile(r"kiln::((array|view|expr)<.*>|shape|axes)")


def words_at(address: int, count: int) -> tuple[int, ...]:
    return struct.unpack(f"{count}q", gdb.selected_inferior().read_memory(address, 8 * count))


def list_at(address: int) -> tuple[int, ...]:
    """The entries of a `shape` or an `axes`."""
    count, *entries = words_at(address, 1 + MAX_NDIM)
    if not 0 <= count <= MAX_NDIM:
        raise ValueError(count)
    return tuple(entries[:count])


def describe_data(address: int, is_lazy: bool) -> str:
    """A `view_data`: its storage, its shape, its strides and its offset."""
    (storage,) = words_at(address, 1)
    shape = list_at(address + 8)
    if is_lazy or not storage:
        return f"shape {shape}, lazy"
    *strides, offset = words_at(address + 8 * (2 + MAX_NDIM), MAX_NDIM + 1)
    return f"shape {shape}, strides {tuple(strides[: len(shape)])}, offset {offset}"


def describe_state(handle: int) -> str:
    (state,) = words_at(handle, 1)
    return describe_data(state + DATA_IN_STATE, False) if state else "shape (0,)"


def describe(value: Any, kind: str | None) -> str:
    if kind is None:
        return str(list_at(int(value.address)))
    if kind != "expr":
        return describe_state(int(value["data_"].address))
    # An expression keeps its terms until it is sliced or written, and then has a state.
    (sized,) = words_at(int(value["tree_"].address) + SIZED_IN_TREE, 1)
    return describe_data(sized, True) if sized else describe_state(int(value["own_"].address))


class Printer:
    def __init__(self, value: Any, name: re.Match[str]) -> None:
        self._value = value
        self._name = name

    def to_string(self) -> str:
        try:
            return f"{self._name[0]} {describe(self._value, self._name[2])}"
        except (gdb.MemoryError, OverflowError, ValueError):
            return f"{self._name[0]} <not constructed>"


def printer_for(value: Any) -> Printer | None:
    """A typed expression and an indexed view print as the public class that they derive from."""
    if value.type.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    own_type = value.type.strip_typedefs()
    if own_type.code != gdb.TYPE_CODE_STRUCT or not (own_type.tag or "").startswith("kiln::"):
        return None
    if name := PUBLIC_TYPE.fullmatch(own_type.tag):
        return Printer(value, name) if value.address is not None else None
    bases = (printer_for(value[field]) for field in own_type.fields() if field.is_base_class)
    return next(filter(None, bases), None)


gdb.pretty_printers.append(printer_for)
