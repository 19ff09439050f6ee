"""Running an interval model on ONNX Runtime."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from wordclock.align.pointers import median_positions
from wordclock.audio.grid import HOP, Floats, to_seconds
from wordclock.recognisers import Recognised
from wordclock.recognisers.catalogue import HEADS
from wordclock.recognisers.intervals.inputs import UNSPACED, lay_out, log_mel, prompt, special
from wordclock.recognisers.tokens import words_of
from wordclock.runtime.sessions import open_session
from wordclock.transcript import Word

_INTERVAL_WEIGHT = 0.3  # Of the interval head's log-probabilities, beside the pointer's.
_FLOOR = -25.0  # No one log-probability rules a time out.
_SHORTEST_WORD = 2  # Ticks.
_TICKS_PER_TOKEN = 6  # No speech is denser.
_LOOP_TOKENS = 24  # A text that ends in this many tokens of one phrase, said four times or more, is stuck.
_LOOP_REPEATS = 4
_NO_SPEECH = 0.6  # As in openai-whisper: above this probability of no speech,
_UNSURE = -1.0  # a text with a lower mean log-probability is thrown away.


class Encoded(NamedTuple):
    mel: Floats
    states: Floats
    memory: dict[str, Floats]  # What the decoders take from the audio.
    ticks: int


class IntervalModel:
    window_seconds = 29.5
    retry_seconds = 1.5  # Whisper invents words for the scraps that a shorter limit would bring.

    def __init__(self, trained: Path, prepared: Path, threads: int) -> None:
        """Load the folder that `wordclock train` wrote, and the one that `prepare` made from it."""
        self._config = json.loads((prepared / "config.json").read_bytes())
        self._generation = json.loads((prepared / "generation_config.json").read_bytes())
        self._tokenizer = Tokenizer.from_file(str(prepared / "tokenizer.json"))
        self._end = special(self._tokenizer, "endoftext")
        self._encoder = open_session(prepared / "encoder.onnx", threads)
        self._words = open_session(prepared / "words.onnx")
        self._times = open_session(prepared / "times.onnx")
        self._heads = open_session(trained / HEADS)

    def recognise(self, samples: Floats, language: str | None) -> Recognised:
        """The encoder runs once. Whisper writes the words, and one step of the adapted decoder all their intervals."""
        encoded = self.encode(samples)
        language, tokens = self.write(encoded, language)
        stream = DecodeStream(skip_special_tokens=True)
        pieces = [(stream.step(self._tokenizer, token) or "", chance) for token, chance in tokens]
        found = list(words_of(pieces, spaced=language not in UNSPACED))
        words = self._place(encoded, [text for text, _ in found], language)
        certain = [
            replace(word, probability=round(min(chances), 3)) for word, (_, chances) in zip(words, found, strict=True)
        ]
        return Recognised(certain, language)

    def time(self, samples: Floats, texts: Sequence[str], language: str) -> list[Word]:
        """Times for words that are all spoken in `samples`. There must be a tick of audio for each."""
        return self._place(self.encode(samples), texts, language)

    def detect(self, samples: Floats) -> tuple[str, float]:
        """The likeliest language, and its probability."""
        return self._likeliest_language(
            self._stepper(self.encode(samples))([self._generation["decoder_start_token_id"]])
        )

    def encode(self, samples: Floats) -> Encoded:
        mel = log_mel(samples, self._config["num_mel_bins"])
        states, *memory = self._encoder.run(None, {"mel": mel})
        names = [output.name for output in self._encoder.get_outputs()[1:]]
        return Encoded(mel, states, dict(zip(names, memory, strict=True)), min(len(samples) // HOP, len(mel)))

    def write(self, encoded: Encoded, language: str | None) -> tuple[str, list[tuple[int, float]]]:
        """Greedy decoding: the language, and each token with its probability."""
        step = self._stepper(encoded)
        first = step([self._generation["decoder_start_token_id"]])
        language = language or self._likeliest_language(first)[0]
        no_speech = np.exp(_log_softmax(first)[self._generation["no_timestamps_token_id"] - 1])
        banned = [token for token in self._generation["suppress_tokens"] if token < self._end]
        logits = step(prompt(self._tokenizer, language)[1:])
        logits[self._generation["begin_suppress_tokens"]] = -np.inf
        tokens: list[int] = []
        chances: list[float] = []
        while len(tokens) < min(encoded.ticks // _TICKS_PER_TOKEN, self._config["max_target_positions"] - 5):
            logits[banned] = -np.inf
            token = int(logits[: self._end + 1].argmax())
            if token == self._end:
                break
            tokens.append(token)
            chances.append(float(1 / np.exp(logits[: self._end + 1] - logits[token]).sum()))
            if surplus := looping(tokens):
                del tokens[-surplus:], chances[-surplus:]
                break
            logits = step([token])
        if tokens and no_speech > _NO_SPEECH and np.log(chances).mean() < _UNSURE:
            return language, []
        return language, list(zip(tokens, chances, strict=True))

    def _stepper(self, encoded: Encoded) -> Callable[[list[int]], Floats]:
        """A function that adds tokens to a text that starts empty, and gives the logits of the next."""
        heads, layers = self._config["decoder_attention_heads"], self._config["decoder_layers"]
        names = [f"past_{part}_{n}" for n in range(layers) for part in ("keys", "values")]
        past = [np.zeros((heads, 0, self._config["d_model"] // heads), np.float32)] * len(names)

        def step(tokens: list[int]) -> Floats:
            inputs = self._text_inputs(tokens, past[0].shape[1]) | encoded.memory | dict(zip(names, past, strict=True))
            *past[:], logits = self._words.run(None, inputs)
            return np.asarray(logits[0])

        return step

    def _likeliest_language(self, logits: Floats) -> tuple[str, float]:
        names, tokens = zip(*self._generation["lang_to_id"].items(), strict=True)
        chances = np.exp(_log_softmax(logits[list(tokens)]))
        return names[chances.argmax()].strip("<|>"), float(chances.max())

    def _place(self, encoded: Encoded, texts: Sequence[str], language: str) -> list[Word]:
        """The search can only move forward and only inside the audio, so the result is always well formed."""
        if not texts:
            return []
        tokens, rows = lay_out(self._tokenizer, language, texts)
        hidden, attention = self._times.run(None, self._text_inputs(tokens, 0) | encoded.memory)
        steps = (encoded.ticks + 1) // 2
        inputs = {"mel": encoded.mel[: 2 * steps], "states": encoded.states[:steps], "attention": attention[:, :steps]}
        pointers, intervals = self._heads.run(None, inputs | {"hidden": hidden, "rows": rows})
        pointers = np.pad(_log_softmax(pointers[:, : encoded.ticks]), ((0, 0), (0, 1)), mode="edge")
        pointers = np.exp(pointers.clip(_FLOOR), dtype=np.float64)
        intervals = np.exp(_INTERVAL_WEIGHT * _log_softmax(intervals).clip(_FLOOR), dtype=np.float64)
        shortest = min(_SHORTEST_WORD, encoded.ticks // len(texts))
        intervals[1::2, :shortest] = 0
        for n, row in enumerate(pointers):  # Leave room for the words to come.
            row[encoded.ticks + 1 - shortest * (len(texts) - (n + 1) // 2) :] = 0
        edges = [
            to_seconds(tick)
            for tick in np.maximum.accumulate(median_positions(pointers, intervals).clip(0, encoded.ticks))
        ]
        return list(map(Word, texts, edges[::2], edges[1::2]))

    def _text_inputs(self, tokens: list[int], past: int) -> dict[str, NDArray[Any]]:
        places = past + np.arange(len(tokens))
        mask = np.where(np.arange(past + len(tokens)) > places[:, None], np.float32(-np.inf), np.float32(0))
        return {
            "tokens": np.array(tokens),
            "places": places.clip(max=self._config["max_target_positions"] - 1),
            "mask": mask,
        }


def looping(tokens: Sequence[int]) -> int:
    """How many tokens at the end only repeat a phrase that the text is stuck on."""
    for period in range(1, len(tokens) // _LOOP_REPEATS + 1):
        length = max(_LOOP_TOKENS, period * _LOOP_REPEATS)
        if length <= len(tokens) and tokens[-length:-period] == tokens[period - length :]:
            return length - period
    return 0


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))
