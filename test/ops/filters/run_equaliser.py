"""Runs doc/examples/equaliser.cpp on a tone at each band's centre, and measures their gains.

Usage: run_equaliser.py EQUALISER. The exit status is 77 if there is no SciPy.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    from scipy import signal
except ImportError:
    sys.exit(77)

CENTRES = np.array([100, 1000, 8000])
GAINS = [6, -4, 3]


def section(hertz, decibels):
    """The bilinear transform of an analogue peaking filter, warped to keep its centre."""
    gain = 10 ** (decibels / 40)
    rate = 0.5 / np.tan(np.pi * hertz / 48_000)
    return np.concatenate(signal.bilinear([1, gain, 1], [1, 1 / gain, 1], rate))


sound = np.sin(2 * np.pi * np.arange(24_000)[:, None] * CENTRES / 48_000).astype(np.float32)
with tempfile.TemporaryDirectory() as scratch:
    source, target = Path(scratch, "in.npy"), Path(scratch, "out.npy")
    np.save(source, sound)
    subprocess.run([sys.argv[1], source, target, *map(str, GAINS)], check=True)
    output = np.load(target)

assert output.dtype == np.float32
sections = [section(*band) for band in zip(CENTRES, GAINS, strict=True)]
np.testing.assert_allclose(output, signal.sosfilt(sections, sound, axis=0), rtol=0, atol=1e-6)
measured = 20 * np.log10(output[12_000:].std(0) / sound[12_000:].std(0))
np.testing.assert_allclose(measured, GAINS, rtol=0, atol=0.2)
