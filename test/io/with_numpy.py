"""NumPy writes files in each of its forms, kiln copies them, and NumPy reads the copies.

Usage: with_numpy.py COPY_ARRAYS HAS_LIBZIP. The exit status is 77 if there is no NumPy.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

try:
    import numpy as np
except ImportError:
    sys.exit(77)

CODES = ["b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]


def samples():
    """Random bits, so that NaNs and subnormals come along."""
    rng = np.random.default_rng(1)
    for code in CODES:
        for order, shape in [("<", (3, 4, 5)), (">", (7, 2)), ("<", ()), (">", (0, 3))]:
            dtype = np.dtype(order + code)
            count = int(np.prod(shape)) * dtype.itemsize
            data = rng.integers(0, 2 if code == "b1" else 256, count, np.uint8)
            yield data.view(dtype).reshape(shape)
    for dtype in ["<f4", ">f4", ">c16", "i2"]:
        yield np.asfortranarray(rng.integers(-99, 99, (3, 1, 4, 5)).astype(dtype))
    yield rng.random((1,) * 14 + (1100, 1001), np.float32)


def check_same(actual, expected, name):
    native = expected.astype(expected.dtype.newbyteorder("="))
    assert (actual.dtype, actual.shape) == (native.dtype, native.shape), name
    assert actual.tobytes() == native.tobytes(), name


def check_files(program, folder, arrays):
    pairs = []
    for number, array in enumerate(arrays):
        pairs += [folder / f"{number}.npy", folder / f"{number}.copy.npy"]
        with open(pairs[-2], "wb") as file:
            np.lib.format.write_array(file, array, version=(1 + number % 3, 0))
    subprocess.run([program, *pairs], check=True)
    for array, copy in zip(arrays, pairs[1::2], strict=True):
        check_same(np.load(copy), array, copy)


def check_archives(program, folder, arrays):
    named = {f"größe/{number}": array for number, array in enumerate(arrays)}
    np.savez(folder / "stored.npz", **named)
    np.savez_compressed(folder / "deflated.npz", **named)
    np.savez(folder / "empty.npz")
    with zipfile.ZipFile(folder / "stored.npz", "a") as archive:
        for other in ["notes.txt", "größe/", "__MACOSX/._0.npy"]:
            archive.writestr(other, "")
    for source, copy, method, expected in [
        ("stored.npz", "copy.deflated.npz", zipfile.ZIP_DEFLATED, named),
        ("deflated.npz", "copy.stored.npz", zipfile.ZIP_STORED, named),
        ("empty.npz", "copy.empty.npz", None, {}),
    ]:
        subprocess.run([program, folder / source, folder / copy], check=True)
        with np.load(folder / copy) as archive:
            assert archive.files == list(expected), copy
            assert all(member.compress_type == method for member in archive.zip.infolist()), copy
            for name, array in expected.items():
                check_same(archive[name], array, name)


with tempfile.TemporaryDirectory() as scratch:
    check_files(sys.argv[1], Path(scratch), list(samples()))
    if sys.argv[2] == "1":
        check_archives(sys.argv[1], Path(scratch), list(samples()))
