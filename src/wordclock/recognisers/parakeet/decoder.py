"""Parakeet's prediction network and joint network."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from wordclock.audio.grid import Floats
from wordclock.runtime.sessions import Session, open_session


class Decoder:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.blank: int = config["blank_token_id"]
        self.durations: Sequence[int] = config["durations"]
        self.most_symbols: int = config["max_symbols_per_step"]
        self._vocabulary: int = config["vocab_size"]
        self._start = np.zeros((2 * config["num_decoder_layers"], config["decoder_hidden_size"]), np.float32)
        self._folder = folder
        self._predictor = open_session(folder / "predictor.onnx")
        self._joint = open_session(folder / "joint.onnx")

    def predict(self, token: int, state: Floats | None = None) -> tuple[Floats, Floats]:
        inputs = {"token": [token], "state": self._start if state is None else state}
        prediction, following = self._predictor.run(None, inputs)
        return prediction, following

    def join(self, summed: Floats) -> tuple[Floats, Floats]:
        logits = self._joint.run(None, {"summed": summed})[0]
        return logits[:, : self._vocabulary], logits[:, self._vocabulary :]

    def join_among(self, summed: Floats, tokens: Sequence[int]) -> tuple[Floats, Floats]:
        """As `join`, for these tokens alone, at a cost that falls with their number."""
        columns = np.append(tokens, self._vocabulary + np.arange(len(self.durations)))
        logits = self._narrow.run(None, {"summed": summed, "columns": columns})[0]
        return logits[:, : len(tokens)], logits[:, len(tokens) :]

    @cached_property
    def _narrow(self) -> Session:
        return open_session(self._folder / "narrow.onnx")
