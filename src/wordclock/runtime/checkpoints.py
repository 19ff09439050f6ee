"""Reading a publisher's weights one tensor at a time."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from wordclock.runtime.graphs import Array


class Checkpoint:
    """`report` is told the share of the file that has been read."""

    def __init__(self, folder: Path, report: Callable[[float], None]) -> None:
        self._path = folder / "model.safetensors"
        self._report = report
        self._bytes_read = 0

    def __getitem__(self, name: str) -> Array:
        # Opened for each tensor, because the pages of a mapped file count as our memory until it is closed.
        with safe_open(self._path, "np") as file:
            tensor: Array = file.get_tensor(name)
        self._bytes_read += tensor.nbytes
        self._report(self._bytes_read / self._path.stat().st_size)
        return tensor.astype(np.float32, copy=False)

    def layer(self, name: str) -> tuple[Array, Array]:
        return self[f"{name}.weight"], self[f"{name}.bias"]
