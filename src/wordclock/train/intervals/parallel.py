"""The model that ships. Every timestamp input is masked, so one step of the decoder scores all the intervals.

No timestamp is fed back, so nothing can drift. The words come from the decoder with its adapter off, so they are
exactly Whisper's.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from wordclock.intervals import LONGEST_INTERVAL, TICKS_PER_SECOND
from wordclock.recognisers.whisper.inputs import lay_out
from wordclock.train.intervals.decoders import WhisperDecoder
from wordclock.train.intervals.hearing import Heard
from wordclock.train.intervals.losses import Losses
from wordclock.train.intervals.pointer import KEY_WIDTH, Keys, smoothed_loss
from wordclock.transcript import Word

_HIDDEN = 256
_KEY_BLOCKS = 3
_ATTENTION_FLOOR = 1e-4


class Heads(nn.Module):
    def __init__(self, bands: int, width: int) -> None:
        super().__init__()
        self.keys = Keys(bands, width, _KEY_BLOCKS)
        self.narrow = nn.Linear(width, _HIDDEN // 2)
        self.word = nn.Sequential(nn.LayerNorm(2 * _HIDDEN), nn.Linear(2 * _HIDDEN, _HIDDEN), nn.GELU())
        self.queries = nn.Linear(_HIDDEN, 2 * KEY_WIDTH)
        self.intervals = nn.Sequential(nn.Linear(_HIDDEN, 32), nn.Linear(32, 2 * (LONGEST_INTERVAL + 1)))
        # Whisper attends to a token while it reads the one before. So a word starts after most of the attention of
        # the row before that, and before most of the next's. `guide` is (start or end, 4 rows x 3 views).
        guide = torch.zeros(2, 4, 3)
        guide[0, 0], guide[1, 2] = torch.tensor([0.5, 0.0, 0.5]), torch.tensor([0.5, 0.0, 0.5])
        self.guide = nn.Parameter(guide.flatten(1))

    def forward(
        self, mel: Tensor, states: Tensor, hidden: Tensor, attention: Tensor, rows: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits for the start and the end of each word in turn: of its tick, and of the interval that leads to it.

        `hidden` (tokens, width) and `attention` (tokens, frames / 2) are the decoder's. `rows` is as in `Layout`.
        """
        words = self.word(self.narrow(hidden)[rows].flatten(1))
        before = attention.cumsum(dim=1)
        views = (torch.stack([attention, before, 1 - before], dim=1).clamp(min=0) + _ATTENTION_FLOOR).log()
        coarse = (self.guide @ views[rows].flatten(1, 2)).flatten(0, 1)
        fine = self.queries(words).reshape(-1, KEY_WIDTH) @ self.keys(mel, states).T
        pointers = fine + torch.stack([coarse, coarse], dim=2).flatten(1)
        return pointers, self.intervals(words).reshape(-1, LONGEST_INTERVAL + 1)


class ParallelModel(nn.Module):
    def __init__(self, decoder: WhisperDecoder, bands: int, alignment_heads: Sequence[Sequence[int]]) -> None:
        super().__init__()
        decoder.timed.requires_grad_(False)
        decoder.body.set_attn_implementation("eager")  # The only one that gives its weights.
        self.decoder, self.alignment_heads = decoder, alignment_heads
        self.heads = Heads(bands, decoder.head.in_features)

    def forward(self, heard: Heard, words: Sequence[Word], language: str, masking: float, timed: bool) -> Losses:
        tokens, rows = lay_out(self.decoder.tokenizer, language, [word.text for word in words])
        device = heard.mel.device
        places = torch.arange(len(tokens), device=device).clamp(max=self.decoder.positions - 1)[None]
        output = self.decoder(
            self.decoder.embed(tokens), heard.states, position_ids=places, output_attentions=True, use_cache=False
        )
        steps = (heard.ticks + 1) // 2
        attention = torch.stack(
            [output.cross_attentions[layer][0, head, :, :steps] for layer, head in self.alignment_heads]
        )
        pointers, intervals = self.heads(
            heard.mel[: 2 * steps],
            heard.states[:steps],
            output.last_hidden_state[0],
            attention.float().mean(dim=0),
            torch.from_numpy(rows).to(device),
        )
        ticks = torch.tensor(
            [edge * TICKS_PER_SECOND for word in words for edge in (word.start, word.end)], device=device
        )
        lengths = ticks.round().diff(prepend=ticks.new_zeros(1)).clamp(0, LONGEST_INTERVAL).long()
        loss = smoothed_loss(pointers, ticks) + nn.functional.cross_entropy(intervals.float(), lengths, reduction="sum")
        return Losses(loss.new_zeros(()), 0, loss, len(ticks))
