"""The example csv_statistics agrees with NumPy, on a table as a spreadsheet saves one.

Usage: csv_with_numpy.py CSV_STATISTICS. The exit status is 77 if there is no NumPy.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
except ImportError:
    sys.exit(77)

table = np.random.default_rng(1).normal([20, 1000, -3], [5, 30, 0.01], (500, 3))
table[7, 1] = np.nan
with tempfile.TemporaryDirectory() as folder:
    given, summary = Path(folder, "table.csv"), Path(folder, "summary.csv")
    with given.open("w", encoding="utf-8-sig", newline="\r\n") as text:
        np.savetxt(text, table, delimiter=";", header="Station 12\n°C;hPa;drift", comments="")
    subprocess.run([sys.argv[1], given, summary], check=True)
    expected = [each(table, 0) for each in (np.nanmean, np.nanstd, np.nanmin, np.nanmax)]
    np.testing.assert_allclose(np.loadtxt(summary, delimiter=",", skiprows=1).T, expected, 1e-9)
