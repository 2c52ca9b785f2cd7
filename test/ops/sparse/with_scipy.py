"""kiln reads SciPy's archives and agrees with it, and so does the Poisson example.

Usage: with_scipy.py SOLVE_ARCHIVE POISSON. The exit status is 77 if there is no SciPy.
"""

import os
import subprocess
import sys
import tempfile

try:
    import numpy as np
    from scipy import sparse
    from scipy.sparse import linalg
except ImportError:
    sys.exit(77)

SOLVE_ARCHIVE, POISSON = sys.argv[1:]
RANDOM = np.random.default_rng(1)


def run(b):
    np.save("b.npy", b)
    return subprocess.run(
        [SOLVE_ARCHIVE, "m.npz", "b.npy", "out.npz"], stderr=subprocess.PIPE, text=True
    )


def results_for(matrix, b):
    sparse.save_npz("m.npz", matrix)
    done = run(b)
    assert done.returncode == 0, done.stderr
    results = dict(np.load("out.npz"))
    np.testing.assert_allclose(results["product"], matrix @ b, atol=1e-11)
    np.testing.assert_allclose(results["diagonal"], matrix.diagonal())
    return results


def check_refused(cause):
    done = run(np.ones(2))
    assert done.returncode == 3 and cause in done.stderr, done.stderr


def laplacian(rows, columns):
    def line(count):
        return sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (count, count))

    return sparse.kronsum(line(columns), line(rows), "csr")


def check_formats():
    places = (RANDOM.zipf(1.5, 9000) % 300, RANDOM.integers(0, 200, 9000))
    skewed = sparse.coo_array((RANDOM.normal(size=9000), places), (300, 200))
    for matrix in [skewed, sparse.csr_matrix(skewed, dtype=np.float32), skewed.tocsc()]:
        results_for(matrix, RANDOM.normal(size=200))

    sparse.save_npz("m.npz", sparse.eye(2, format="dia"))
    check_refused('the format "dia" is not supported')
    np.savez("m.npz", format="csr", shape=(2, 2), data=[1.0], indices=[2], indptr=[0, 1, 1])
    check_refused('"m.npz": indices[0] is 2')
    np.savez("m.npz", weights=[1.0])
    check_refused("no sparse matrix")


def check_cg():
    scale = sparse.diags(RANDOM.uniform(1, 9, 600))
    matrix = (scale @ laplacian(20, 30) @ scale).tocsr()
    b = RANDOM.normal(size=600)
    steps = []
    jacobi = sparse.diags(1 / matrix.diagonal())
    x, _ = linalg.cg(matrix, b, rtol=1e-9, M=jacobi, callback=steps.append)
    results = results_for(matrix, b)
    np.testing.assert_allclose(results["x"], x, atol=1e-8)
    assert abs(results["iterations"] - len(steps)) <= 1, (results["iterations"], len(steps))


def check_poisson():
    charges = RANDOM.normal(size=(25, 40))
    np.save("charges.npy", charges)
    subprocess.run([POISSON, "charges.npy", "potential.npy"], check=True)
    exact = linalg.spsolve(laplacian(25, 40), charges.ravel()).reshape(25, 40)
    np.testing.assert_allclose(np.load("potential.npy"), exact, atol=1e-6)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    check_formats()
    check_cg()
    check_poisson()
