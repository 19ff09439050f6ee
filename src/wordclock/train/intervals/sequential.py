"""The paper's model: one sequence of words and timestamp tokens, written from left to right."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordclock import intervals
from wordclock.intervals import LONGEST_INTERVAL
from wordclock.train.intervals.decoders import Decoder
from wordclock.train.intervals.hearing import Heard
from wordclock.train.intervals.letters import Letters
from wordclock.train.intervals.losses import Losses
from wordclock.train.intervals.pointer import KEY_WIDTH, Keys, smoothed_loss
from wordclock.train.intervals.recipe import IntervalRecipe
from wordclock.transcript import Word

OUTSIDE = -1e4  # The logit of a time past the end of the audio.
_JITTERED = 0.15  # The share of the cursor's moves that are made wrong in training,
_JITTER = 6.0  # by about this many ticks, so that the model learns to find its place again.
_GLIMPSE = (-2, 2, 5, 8, 12, 16)  # The encoder states around the cursor that a timestamp's input carries.


class SequentialModel(nn.Module):
    """A gate chooses between text and a timestamp. Timestamps have embeddings and head rows of their own."""

    def __init__(self, decoder: Decoder, bands: int, encoder_width: int, recipe: IntervalRecipe) -> None:
        super().__init__()
        self.decoder, self.form, self.pointer = decoder, recipe.form, recipe.pointer
        if recipe.head == "full":
            decoder.head = copy.deepcopy(decoder.head).float()  # It may be tied to the embeddings, which stay frozen.
        decoder.head.requires_grad_(recipe.head == "full")
        width, self.mask = decoder.head.in_features, intervals.token_count(recipe.form)
        # Times that are close start with embeddings that are close, so that little data teaches all of them.
        angles = torch.outer(torch.arange(self.mask + 1), 1 / (2 * self.mask) ** torch.rand(width)) + 7 * torch.rand(
            width
        )
        angles[self.mask] = 7 * torch.rand(width)
        self.size = float(decoder.embed(list(range(min(1000, decoder.head.out_features)))).std())
        self.embeddings = nn.Parameter(angles.sin())
        self.norm = nn.LayerNorm(width)
        self.gate, self.rows = nn.Linear(width, 1), nn.Linear(width, self.mask)
        self.rows.weight.data = angles[: self.mask].sin() / width
        if self.pointer:
            self.keys, self.query = Keys(bands, encoder_width, blocks=1), nn.Linear(width, KEY_WIDTH)
            self.glimpse = nn.Linear(len(_GLIMPSE) * encoder_width, width)
        self.letters = Letters(encoder_width, decoder.tokenizer) if recipe.ctc_windows else None

    def listen(self, heard: Heard) -> tuple[Tensor | None, Heard]:
        """The CTC head's scores, if there is one, and what the decoder hears."""
        if self.letters is None:
            return None, heard
        scores, states = self.letters(heard.states)
        return scores, heard._replace(states=states)

    def embed_times(self, heard: Heard, tokens: Tensor, cursors: Tensor) -> Tensor:
        """The inputs for timestamp tokens, which have moved the cursor to `cursors`."""
        rows = self.embeddings[tokens]
        if self.pointer:
            near = (cursors[:, None] // 2 + cursors.new_tensor(_GLIMPSE)).clamp(0, len(heard.states) - 1)
            rows = rows + self.glimpse(heard.states[near].flatten(1))
        return rows * self.size

    def time_logits(self, hidden: Tensor, keys: Tensor | None, cursors: Tensor) -> Tensor:
        """The logit of each timestamp token. The pointer adds how well the audio at `cursor + interval` fits."""
        hidden = self.norm(hidden)
        logits: Tensor = self.rows(hidden)
        if keys is None:
            return logits
        fits = functional.pad(self.query(hidden) @ keys.T, (0, LONGEST_INTERVAL + 2), value=OUTSIDE)
        return logits + fits.gather(1, cursors[:, None] + torch.arange(self.mask, device=cursors.device))

    def keys_of(self, heard: Heard) -> Tensor | None:
        return self.keys(heard.mel, heard.states) if self.pointer else None

    def text_logits(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.decoder.head(hidden.to(self.decoder.head.weight.dtype))
        return logits.float()

    def tokens_of(self, word: str) -> list[int]:
        return list(self.decoder.tokenizer.encode(word, add_special_tokens=False).ids)

    def spelling_loss(self, heard: Heard, words: Sequence[Word]) -> Tensor:
        assert self.letters
        return self.letters.loss(heard.states, (self.tokens_of(word.text) for word in words))

    def forward(self, heard: Heard, words: Sequence[Word], language: str, masking: float, timed: bool) -> Losses:
        _, heard = self.listen(heard)
        items = intervals.encode(words, self.form) if timed else [word.text for word in words]
        opening = self.decoder.opening(heard.states, language, timed)
        pieces = [
            (isinstance(item, int), token)
            for item in items
            for token in ([item] if isinstance(item, int) else self.tokens_of(item))
        ]
        pieces = [*pieces, (False, self.decoder.end)][: self.decoder.positions - len(opening)]
        is_time, tokens = (torch.tensor(part, device=opening.device) for part in zip(*pieces, strict=True))

        fed, cursors, targets = self._path(tokens[is_time], heard)
        fed = fed.masked_fill(torch.rand(len(fed), device=fed.device) < masking, self.mask)
        inputs = self.decoder.embed(tokens.masked_fill(is_time, 0).tolist())
        inputs[is_time] = self.embed_times(heard, fed, cursors[1:]).float()
        output = self.decoder(torch.cat([opening, inputs[:-1]]), heard.states, use_cache=False)
        hidden = output.last_hidden_state[0, len(opening) - 1 :].float()

        gate = self.gate(self.norm(hidden))[:, 0].float()
        gating = functional.binary_cross_entropy_with_logits(gate, is_time.float(), reduction="none")
        text = functional.cross_entropy(self.text_logits(hidden[~is_time]), tokens[~is_time], reduction="sum")
        time = smoothed_loss(self.time_logits(hidden[is_time], self.keys_of(heard), cursors[:-1]), targets)
        return Losses(text + gating[~is_time].sum(), int((~is_time).sum()), time + gating[is_time].sum(), len(targets))

    def _path(self, tokens: Tensor, heard: Heard) -> tuple[Tensor, Tensor, Tensor]:
        """The timestamp tokens to feed, the cursor before and after each, and the tokens to learn."""
        true = functional.pad(tokens if self.form == "absolute" else tokens.cumsum(0), (1, 0)).clamp(
            max=len(heard.mel) - 1
        )
        if not (self.pointer and self.training):
            return tokens, true, tokens
        slips = torch.randn(len(true)) * _JITTER * (torch.rand(len(true)) < _JITTERED) * (torch.arange(len(true)) > 0)
        cursors = (true + slips.round().to(true)).clamp(0, len(heard.mel) - 1).cummax(0).values
        return cursors.diff().clamp(max=LONGEST_INTERVAL), cursors, (true[1:] - cursors[:-1]).clamp(0, LONGEST_INTERVAL)
