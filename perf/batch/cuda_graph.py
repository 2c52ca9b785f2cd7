"""Times the loops of launches.cpp as CUDA graphs, through CuPy, and checks them against NumPy."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np

KERNELS = r"""
#define EACH(first, end) const int i = blockIdx.x * 256 + threadIdx.x; if (i >= first && i < end)
extern "C" {
__global__ void add(float* v, float s, int n) { EACH(0, n) v[i] += s; }
__global__ void relax(float* v, float s, int n) { EACH(0, n) v[i] = v[i] * 0.5f + s; }
__global__ void mix_in(float* c, const float* a, const float* b, int n) {
    EACH(0, n) c[i] = a[i] * 0.5f + b[i];
}
__global__ void smooth(float* a, const float* c, int n) {
    EACH(1, n - 1) a[i] = (2.0f * c[i] + c[i - 1] + c[i + 1]) * 0.25f;
}
}
"""

Launch = Callable[..., None]


def on_host(name: str, out: Any, *values: Any) -> None:
    """What the kernel `name` does."""
    if name == "add":
        out += values[0]
    elif name == "relax":
        out[:] = out * 0.5 + values[0]
    elif name == "mix_in":
        out[:] = values[0] * 0.5 + values[1]
    else:
        out[1:-1] = (2 * values[0][1:-1] + values[0][:-2] + values[0][2:]) * 0.25


def add_scalars(launch: Launch, arrays: list[Any]) -> None:
    for i in range(1000):
        launch("add", arrays[0], np.float32(0.5 * i))


def add_and_smooth(launch: Launch, arrays: list[Any]) -> None:
    a, b, c = arrays
    for _ in range(1024):
        launch("mix_in", c, a, b)
        launch("smooth", a, c)


def three_sizes(launch: Launch, arrays: list[Any]) -> None:
    for i in range(10000):
        for v in arrays:
            launch("relax", v, np.float32(i))


def measure(name: str, loop: Callable[[Launch, list[Any]], None], counts: list[int]) -> None:
    module = cupy.RawModule(code=KERNELS, options=("--fmad=false",))
    kernels = {key: module.get_function(key) for key in ("add", "relax", "mix_in", "smooth")}

    def on_device(kernel: str, out: Any, *values: Any) -> None:
        kernels[kernel](((out.size + 255) // 256,), (256,), (out, *values, np.int32(out.size)))

    rng = np.random.default_rng(1)
    expected = [rng.random(count, np.float32) + np.float32(0.5) for count in counts]
    arrays = [cupy.asarray(values) for values in expected]
    cupy.cuda.Device().synchronize()
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        stream.begin_capture()
        loop(on_device, arrays)
        graph = stream.end_capture()

    def replay() -> float:
        start = time.perf_counter()
        graph.launch(stream)
        stream.synchronize()
        return time.perf_counter() - start

    replay()
    loop(on_host, expected)
    is_right = all(np.array_equal(x.get(), y) for x, y in zip(arrays, expected, strict=True))
    median = statistics.median(replay() for _ in range(11))
    print(f"{name:22} {median * 1e3:8.3f} ms  {'ok' if is_right else 'WRONG'}")


def main() -> None:
    print("CUDA graphs on", cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    measure("1000 x v += 0.5*i", add_scalars, [10000])
    measure("1024 x (add, smooth)", add_and_smooth, [1024] * 3)
    measure("10000 x three sizes", three_sizes, [1024, 512, 256])


if __name__ == "__main__":
    main()
