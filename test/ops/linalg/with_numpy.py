"""Compares kiln's linear algebra with NumPy's, wherever the result is unique.

Usage: with_numpy.py LINALG_RESULTS HAS_LAPACK. The exit status is 77 if there is no NumPy 2.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    from numpy.linalg import matrix_norm
except ImportError:
    sys.exit(77)

LA = np.linalg
ORDERS = {"fro": "fro", "nuc": "nuc", "1": 1, "2": 2, "-2": -2, "-inf": -np.inf}
CONTRACTIONS = 14


def inputs(is_complex):
    rng = np.random.default_rng(5)

    def draw(*shape):
        return rng.normal(size=shape) + (1j * rng.normal(size=shape) if is_complex else 0)

    square = draw(3, 7, 7)
    definite = square @ square.conj().mT + np.eye(7)
    return {"square": square, "definite": definite, "tall": draw(3, 7, 4), "sides": draw(1, 7, 2)}


def expected(square, definite, tall, sides):
    w, v = LA.eig(square)
    x, residuals, *_ = LA.lstsq(tall[0], sides[0, :, 0])
    exponential = (v * np.exp(w)[:, None]) @ LA.inv(v)
    results = {
        "solve": LA.solve(square, sides),
        "inv": LA.inv(square),
        "det": LA.det(square),
        "sign": LA.slogdet(square).sign,
        "logabsdet": LA.slogdet(square).logabsdet,
        "cholesky": LA.cholesky(definite),
        "cholesky_upper": LA.cholesky(definite, upper=True),
        "eigvalsh": LA.eigvalsh(square, "U"),
        "q": LA.qr(tall).Q,
        "r": LA.qr(tall).R,
        "svdvals": LA.svdvals(tall),
        "pinv": LA.pinv(tall, rtol=0.5),
        "matrix_rank": LA.matrix_rank(tall, rtol=0.5),
        "lstsq": x,
        "residuals": residuals,
        "matrix_power": LA.matrix_power(square, -3),
        "expm": exponential if np.iscomplexobj(square) else exponential.real,
    }
    if sys.argv[2] == "1":
        results["eigvals"] = w
    return results if np.iscomplexobj(square) else results | norms(square)


def norms(square):
    results = {
        "diagonal": LA.diagonal(square, offset=1),
        "trace": LA.trace(square, offset=-1),
        "outer": LA.outer(square[0, 0], square[1, 2]),
        "cross": LA.cross(square, square[:, 0:1, 1:2], axis=0),
    }
    for name, order in ORDERS.items():
        results[f"norm_{name}"] = matrix_norm(square, ord=order, keepdims=True)
        results[f"cond_{name}"] = LA.cond(square, order)
    return results


def compare(folder, given):
    wanted = expected(**given)
    contractions = [path.stem for path in folder.glob("einsum *")]
    assert len(contractions) == CONTRACTIONS
    for name in contractions:
        operands = [given["square"], given["tall"]] * 2
        wanted[name] = np.einsum(name.split()[1], *operands[: name.count(",") + 1])
    for name, values in wanted.items():
        found = np.load(folder / f"{name}.npy")
        if name == "eigvals":
            found, values = np.sort(found.round(9)), np.sort(values.round(9))
        np.testing.assert_allclose(found, values, 1e-10, 1e-11, err_msg=name, strict=True)


with tempfile.TemporaryDirectory() as scratch:
    cases = {Path(scratch, "real"): inputs(False), Path(scratch, "complex"): inputs(True)}
    for folder, given in cases.items():
        (folder / "results").mkdir(parents=True)
        for name, values in given.items():
            np.save(folder / f"{name}.npy", values)
    subprocess.run([sys.argv[1], scratch, sys.argv[2]], check=True)
    for folder, given in cases.items():
        compare(folder / "results", given)
