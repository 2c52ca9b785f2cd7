"""The example edges agrees with SciPy. This script codes the pictures by itself, without libpng.

Usage: edges_with_scipy.py EDGES. The exit status is 77 if there is no SciPy.
"""

import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

try:
    import numpy as np
    from scipy import ndimage
except ImportError:
    sys.exit(77)

HEIGHT, WIDTH = 30, 41


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def encoded(rgba):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 6, 0, 0, 0))
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rgba))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def decoded(png):
    """A small grey picture, which has one chunk of data."""
    assert png[16:26] == struct.pack(">IIBB", WIDTH, HEIGHT, 8, 0)
    rows = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])
    grey = np.zeros((HEIGHT + 1, WIDTH + 1), int)
    for y, x in np.ndindex(HEIGHT, WIDTH):
        left, above, corner = near = grey[y + 1, x], grey[y, x + 1], grey[y, x]
        paeth = near[np.argmin(np.abs(left + above - corner - np.array(near)))]
        guess = [0, left, above, (left + above) // 2, paeth][rows[y * (WIDTH + 1)]]
        grey[y + 1, x + 1] = (guess + rows[y * (WIDTH + 1) + 1 + x]) % 256
    return grey[1:, 1:]


picture = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
brightness = picture[..., :3].mean(-1)
slope = np.hypot(ndimage.sobel(brightness, 0), ndimage.sobel(brightness, 1))
with tempfile.TemporaryDirectory() as folder:
    given, edges = Path(folder, "picture.png"), Path(folder, "edges.png")
    given.write_bytes(encoded(picture))
    subprocess.run([sys.argv[1], given, edges], check=True)
    np.testing.assert_allclose(decoded(edges.read_bytes()), 255 * slope / slope.max(), atol=0.501)
