"""The peers, each behind the few operations in which they differ."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
State = tuple[Array, ...]
Step = Callable[[State, Array], tuple[State, Array]]
"""Takes the state and this step's input, if any, to the next state and this step's output."""


class NumPy:
    """Eager arrays with NumPy's interface. An operation may overwrite its first argument."""

    def __init__(self) -> None:
        self.xp: Any = np

    def device(self) -> str:
        return f"NumPy {np.__version__}"

    def upload(self, values: Array) -> Array:
        return self.xp.array(values)

    def download(self, values: Array) -> Array:
        return np.asarray(values)

    def wait(self, values: Any) -> None:
        """Returns when `values` are computed."""

    def compiles(self) -> int:
        return 0

    def free_memory(self) -> None:
        """Returns what its pool holds to the device, for the other libraries."""

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def loop(self, step: Step, steps: int) -> Callable[[State, Array], tuple[State, Array]]:
        """A function that takes `steps` steps, and stacks their outputs."""
        compiled = self.compile(step)

        def run(state: State, inputs: Array) -> tuple[State, Array]:
            outputs = []
            for value in [None] * steps if inputs is None else inputs:
                state, output = compiled(state, value)
                outputs.append(output)
            return state, None if outputs[0] is None else self.xp.stack(outputs)

        return run

    def capture(self, run: Callable[[], Any]) -> Callable[[], Any]:
        """A function that replays the launches of `run`."""
        raise NotImplementedError

    def erf(self, x: Array) -> Array:
        from scipy.special import erf

        return erf(x)

    def flip(self, x: Array) -> Array:
        return x[::-1]

    def add_sat(self, a: Array, b: Array) -> Array:
        return a + self.xp.minimum(b, ~a)

    def softmax(self, x: Array) -> Array:
        e = self.xp.exp(x - self.xp.amax(x, axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True)

    def copy(self, x: Array) -> Array:
        return x.copy()

    def integers(self, x: Array) -> Array:
        return x.astype(np.int64)

    def indices(self, count: int) -> Array:
        """What a loop counts through."""
        return range(count)

    def column(self, x: Array, k: Array) -> Array:
        return x[:, k, None]

    def put(self, x: Array, index: Any, values: Array) -> Array:
        x[index] = values
        return x

    def add_inside(self, x: Array, change: Array) -> Array:
        """Adds `change` to all of `x` but its border."""
        x[(slice(1, -1),) * x.ndim] += change
        return x

    def set_inside(self, x: Array, values: Array) -> Array:
        """Replaces all of `x` but its two ends, which are 0."""
        x[1:-1] = values
        return x

    def add_to(self, x: Array, place: int, value: Array) -> Array:
        x[place] += value
        return x

    def sums_by_label(self, like: Array, labels: Array, values: Array) -> Array:
        sums = self.xp.zeros_like(like)
        self.xp.add.at(sums, labels, values)
        return sums

    def roll(self, x: Array, shifts: Sequence[int]) -> Array:
        return self.xp.roll(x, shifts, (0, 1))


class CuPy(NumPy):
    def __init__(self) -> None:
        import cupy
        import cupyx.scipy.special

        self.xp = cupy
        self.special = cupyx.scipy.special

    def device(self) -> str:
        name = self.xp.cuda.runtime.getDeviceProperties(0)["name"].decode()
        return f"CuPy {self.xp.__version__} on {name}"

    def download(self, values: Array) -> Array:
        return values.get()

    def wait(self, values: Any) -> None:
        self.xp.cuda.Device().synchronize()

    def compiles(self) -> int:
        return len(list(Path(os.environ["CUPY_CACHE_DIR"]).glob("*.cubin")))

    def free_memory(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()

    def erf(self, x: Array) -> Array:
        return self.special.erf(x)


class Torch(NumPy):
    """Compiles for the exact sizes, which is quickest, unless it is to meet many."""

    def __init__(self, many_sizes: bool) -> None:
        import torch

        self.xp = torch
        self.dynamic = None if many_sizes else False

    def device(self) -> str:
        return f"PyTorch {self.xp.__version__} on {self.xp.cuda.get_device_name()}"

    def upload(self, values: Array) -> Array:
        return self.xp.from_numpy(values).cuda()

    def download(self, values: Array) -> Array:
        return values.cpu().numpy()

    def wait(self, values: Any) -> None:
        self.xp.cuda.synchronize()

    def compiles(self) -> int:
        from torch._dynamo.utils import counters

        return int(counters["stats"]["unique_graphs"])

    def free_memory(self) -> None:
        self.xp.cuda.empty_cache()

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.xp.compiler.reset()
        compiled: Callable[..., Any] = self.xp.compile(
            function, fullgraph=True, dynamic=self.dynamic
        )
        return compiled

    def capture(self, run: Callable[[], Any]) -> Callable[[], Any]:
        graph = self.xp.cuda.CUDAGraph()
        with self.xp.cuda.graph(graph):
            run()
        replay: Callable[[], Any] = graph.replay
        return replay

    def erf(self, x: Array) -> Array:
        return self.xp.erf(x)

    def flip(self, x: Array) -> Array:
        return x.flip(0)

    def softmax(self, x: Array) -> Array:
        return self.xp.softmax(x, 1)

    def copy(self, x: Array) -> Array:
        return x.clone()

    def integers(self, x: Array) -> Array:
        return x.long()

    def indices(self, count: int) -> Array:
        return self.xp.arange(count, device="cuda")

    def column(self, x: Array, k: Array) -> Array:
        return x.index_select(1, k[None])

    def add_inside(self, x: Array, change: Array) -> Array:
        return x + self.xp.nn.functional.pad(change, (1, 1) * x.ndim)

    def set_inside(self, x: Array, values: Array) -> Array:
        return self.xp.nn.functional.pad(values, (1, 1))

    def add_to(self, x: Array, place: int, value: Array) -> Array:
        return self.xp.where(self.xp.arange(len(x), device=x.device) == place, x + value, x)

    def sums_by_label(self, like: Array, labels: Array, values: Array) -> Array:
        return self.xp.zeros_like(like).index_add(0, labels, values)


class Jax(NumPy):
    def __init__(self) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax = jax
        self.xp = jax.numpy
        self.compiled = 0
        jax.monitoring.register_event_duration_secs_listener(self.count)

    def count(self, event: str, seconds: float, **details: Any) -> None:
        self.compiled += event.endswith("backend_compile_duration")

    def device(self) -> str:
        return f"JAX {self.jax.__version__} on {self.jax.devices()[0].device_kind}"

    def upload(self, values: Array) -> Array:
        return self.jax.device_put(values)

    def wait(self, values: Any) -> None:
        self.jax.block_until_ready(values)

    def compiles(self) -> int:
        return self.compiled

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        compiled: Callable[..., Any] = self.jax.jit(function)
        return compiled

    def loop(self, step: Step, steps: int) -> Callable[[State, Array], tuple[State, Array]]:
        # With two steps to a turn, XLA need not copy a state that cannot be updated in place.
        return self.compile(
            lambda state, inputs: self.jax.lax.scan(step, state, inputs, steps, unroll=2)
        )

    def erf(self, x: Array) -> Array:
        return self.jax.lax.erf(x)

    def copy(self, x: Array) -> Array:
        return x

    def indices(self, count: int) -> Array:
        return self.xp.arange(count)

    def put(self, x: Array, index: Any, values: Array) -> Array:
        return x.at[index].set(values)

    def add_inside(self, x: Array, change: Array) -> Array:
        return x + self.xp.pad(change, 1)

    def set_inside(self, x: Array, values: Array) -> Array:
        return self.xp.pad(values, 1)

    def add_to(self, x: Array, place: int, value: Array) -> Array:
        return x.at[place].add(value)

    def sums_by_label(self, like: Array, labels: Array, values: Array) -> Array:
        return self.xp.zeros_like(like).at[labels].add(values)


LIBRARIES: dict[str, Callable[[bool], NumPy]] = {
    "NumPy": lambda many_sizes: NumPy(),
    "CuPy": lambda many_sizes: CuPy(),
    "torch.compile": Torch,
    "jax.jit": lambda many_sizes: Jax(),
}
