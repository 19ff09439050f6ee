"""Writing with a sequential model, held to the order of the code and to the length of the audio."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from operator import ge
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from wordclock import intervals
from wordclock.intervals import LONGEST_INTERVAL, Item
from wordclock.train.intervals.hearing import Heard
from wordclock.train.intervals.sequential import SequentialModel
from wordclock.transcript import Word

LONGEST_WORD = 12  # Tokens.
_TICKS_PER_TOKEN = 4  # No speech is denser. It stops a model that has begun to repeat itself.


class Writer:
    """One sequence, under way. `tokens` are those of the word that is being written."""

    @torch.no_grad()
    def __init__(self, model: SequentialModel, heard: Heard, language: str, timed: bool = True) -> None:
        self.letter_scores, heard = model.listen(heard)
        self._model, self._heard, self._keys = model, heard, model.keys_of(heard)
        self._cache: Any = None
        self._cursor = self._length = 0
        self._items: list[Item] = []
        self._certainties: list[float] = []
        self.tokens: list[int] = []
        self._feed(model.decoder.opening(heard.states, language, timed))
        self._limit = (
            min(model.decoder.positions, self._length + 20 + heard.ticks // _TICKS_PER_TOKEN) - 2 * LONGEST_WORD
        )

    @torch.no_grad()
    def plain_text(self) -> str:
        tokens: list[int] = []
        while (
            self._length < self._limit
            and (token := int(self._model.text_logits(self._hidden).argmax())) != self._model.decoder.end
        ):
            tokens.append(token)
            self._feed(self._model.decoder.embed([token]))
        return str(self._model.decoder.tokenizer.decode(tokens))

    @torch.no_grad()
    def words(self) -> list[Word]:
        """Write the words and their times, greedily."""
        while self.has_room() and ge(*self.going_on()):
            self.open_word()
            while not self.tokens or (len(self.tokens) < LONGEST_WORD and not ge(*self.closing())):
                logs = self.text_scores()
                logs[self._model.decoder.end] = -torch.inf
                self.add_token(int(logs.argmax()), float(logs.max().exp()))
            self.close_word()
        return self.result()

    @torch.no_grad()
    def times(self, texts: Sequence[str]) -> list[Word]:
        """Write times for the words that are given. There must be a tick of audio for each."""
        for n, text in enumerate(texts):
            self._start(room=len(texts) - n)
            self._feed(self._model.decoder.embed(self._model.tokens_of(text if n else f" {text.lstrip()}")))
            self._items.append(text)
            self._time(least=1, room=len(texts) - n - 1)
        return intervals.decode(self._items, self._model.form)

    def fork(self) -> "Writer":
        """A copy that goes on by itself."""
        twin = copy.copy(self)
        twin._cache, twin._items = copy.deepcopy(self._cache), [*self._items]
        twin._certainties, twin.tokens = [*self._certainties], [*self.tokens]
        return twin

    def has_room(self) -> bool:
        return self._length < self._limit and self._cursor < self._heard.ticks - 1

    def text_scores(self) -> Tensor:
        """The log-probability of each text token."""
        return self._model.text_logits(self._hidden)[0].log_softmax(dim=0)

    def closing(self) -> tuple[float, float]:
        """The log-probabilities that a timestamp comes next, and that text does."""
        gate = self._model.gate(self._model.norm(self._hidden))
        return float(functional.logsigmoid(gate)), float(functional.logsigmoid(-gate))

    def going_on(self) -> tuple[float, float]:
        """Between words, the log-probabilities of another word and of the end."""
        if self._model.form == "authors" and self._items:
            ends = self.text_scores()[self._model.decoder.end]
            return float((-ends.expm1()).log()), float(ends)
        return self.closing()

    def open_word(self) -> None:
        self._start(room=1)
        self._certainties.append(1.0)

    def add_token(self, token: int, probability: float) -> None:
        self.tokens.append(token)
        self._certainties[-1] = min(self._certainties[-1], round(probability, 3))
        self._feed(self._model.decoder.embed([token]))

    def close_word(self) -> None:
        self._items.append(self._model.decoder.tokenizer.decode(self.tokens))
        self.tokens = []
        self._time(least=1, room=0)

    def result(self) -> list[Word]:
        words = zip(intervals.decode(self._items, self._model.form), self._certainties, strict=True)
        return [replace(word, probability=certainty) for word, certainty in words if word.text.strip()]

    def _start(self, room: int) -> None:
        if self._model.form != "authors" or not self._items:
            self._time(least=0, room=room)

    def _time(self, least: int, room: int) -> None:
        """Move the cursor by `least` ticks or more, to the median of the model's choice, leaving `room` after it."""
        model = self._model
        origin = 0 if model.form == "absolute" else self._cursor
        cursor = torch.tensor([self._cursor], device=self._hidden.device)
        low, high = self._cursor + least - origin, self._heard.ticks - room - origin
        chances = model.time_logits(self._hidden, self._keys, cursor)[0, low : high + 1].softmax(dim=0)
        token = low + int((chances.cumsum(dim=0) < 0.5).sum())
        self._cursor = origin + token
        self._items.append(token)
        self._feed(model.embed_times(self._heard, cursor.new_tensor([token]), cursor.new_tensor([self._cursor])))
        if model.form != "absolute" and token == LONGEST_INTERVAL:
            self._time(0, room)

    def _feed(self, embeddings: Tensor) -> None:
        decoder = self._model.decoder
        places = (self._length + torch.arange(len(embeddings), device=embeddings.device)).clamp(
            max=decoder.positions - 1
        )
        output = decoder(embeddings, self._heard.states, position_ids=places[None], cache=self._cache, use_cache=True)
        self._cache, self._hidden = output.cache, output.last_hidden_state[0, -1:].float()
        self._length += len(embeddings)
