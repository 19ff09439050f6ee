"""NVIDIA's Parakeet TDT 0.6b v3, in int8."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from wordclock.audio.features import mel_filters, power_spectra
from wordclock.audio.grid import HOP, Floats, to_seconds
from wordclock.recognisers import Recognised
from wordclock.recognisers.tokens import words_of
from wordclock.runtime.sessions import open_session
from wordclock.transcript import Word

_WINDOW = 400
_PRE_EMPHASIS = np.float32(0.97)
_POWER_FLOOR = 2**-24
_QUIETEST_PEAK = 0.1  # Quieter audio is turned up to this, to keep it clear of the floor.
_FRAMES_PER_STEP = 8


class Token(NamedTuple):
    id: int
    step: int
    steps: int
    probability: float


class Parakeet:
    window_seconds = 25.0
    retry_seconds = 0.4

    def __init__(self, folder: Path, threads: int) -> None:
        """Load the folder that `prepare` wrote."""
        self._config = json.loads((folder / "config.json").read_bytes())
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._pieces = {
            number: "" if piece.startswith("<") and piece.endswith(">") else piece.replace("▁", " ")
            for piece, number in tokenizer.get_vocab().items()
        }
        self._encoder = open_session(folder / "encoder.onnx", threads)
        self._predictor = open_session(folder / "predictor.onnx")
        self._joint = open_session(folder / "joint.onnx")

    def recognise(self, samples: Floats, language: str | None) -> Recognised:
        """It writes whichever of its languages it hears, and is neither told which nor says so."""
        tokens = self.decode(self.encode(samples)) if len(samples) >= _FRAMES_PER_STEP * HOP else ()
        words = [
            Word(
                text,
                to_seconds(own[0].step * _FRAMES_PER_STEP),
                to_seconds((own[-1].step + max(own[-1].steps, 1)) * _FRAMES_PER_STEP),
                round(min(token.probability for token in own), 3),
            )
            for text, own in words_of([(self._pieces[token.id], token) for token in tokens])
        ]
        return Recognised(words, language or "en")

    def encode(self, samples: Floats) -> Floats:
        """The encoder's states, as (80 ms steps, width)."""
        samples = samples * np.float32(max(_QUIETEST_PEAK / (np.abs(samples).max() + 1e-9), 1))
        emphasised = np.append(samples[:1], samples[1:] - _PRE_EMPHASIS * samples[:-1])
        filters = mel_filters(self._config["encoder_config"]["num_mel_bins"])
        logs = np.log(power_spectra(emphasised, _WINDOW, centre=0) @ filters + _POWER_FLOOR)
        features = (logs - logs.mean(axis=0)) / (logs.std(axis=0, ddof=1) + 1e-5)
        encoded: Floats = self._encoder.run(None, {"features": features})[0]
        return encoded

    def decode(self, encoded: Floats) -> Iterator[Token]:
        """Greedy search. At each step the model names a token or the blank, and how many steps to move on."""
        config = self._config
        blank, vocabulary = config["blank_token_id"], config["vocab_size"]
        state = np.zeros((2 * config["num_decoder_layers"], config["decoder_hidden_size"]), np.float32)
        prediction, state = self._predictor.run(None, {"token": [blank], "state": state})
        step = stalled = 0
        while step < len(encoded):
            logits = self._joint.run(None, {"summed": prediction + encoded[step]})[0][0]
            token = int(logits[:vocabulary].argmax())
            steps = config["durations"][logits[vocabulary:].argmax()]
            if token != blank:
                yield Token(token, step, steps, float(1 / np.exp(logits[:vocabulary] - logits[token]).sum()))
                prediction, state = self._predictor.run(None, {"token": [token], "state": state})
            if not steps and (token == blank or stalled + 1 >= config["max_symbols_per_step"]):
                steps = 1
            stalled = 0 if steps else stalled + 1
            step += steps
