"""A CTC head that spells what it hears, trained together with the decoder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from wordclock.align.prefixes import Prefix, extend
from wordclock.audio.grid import Floats
from wordclock.train.blocks import Block

BLANK = 0
SPACE = ord(" ")  # Closes each word.
_WIDTH = 256
_HOPELESS = 14.0  # Nats that a token's spelling may cost,
_MOST_SPELLINGS = 12  # and how many of each length are followed up.


class Letters(nn.Module):
    """Its labels are the UTF-8 bytes of letters and digits in lower case.

    Its layers also add to the encoder's states, so the decoder learns from them and they from the decoder.
    """

    def __init__(self, encoder_width: int, tokenizer: Tokenizer) -> None:
        super().__init__()
        blocks = (Block(_WIDTH, 9) for _ in range(3))
        self.layers = nn.Sequential(nn.Dropout(0.1), nn.Linear(encoder_width, _WIDTH), *blocks, nn.LayerNorm(_WIDTH))
        self.labels, self.back = nn.Linear(_WIDTH, 256), nn.Linear(_WIDTH, encoder_width, bias=False)
        nn.init.zeros_(self.back.weight)

        texts = tokenizer.decode_batch([[token] for token in range(tokenizer.get_vocab_size())])
        self.spaced = [text[:1].isspace() for text in texts]
        self._spellings = ["".join(filter(str.isalnum, text.lower())).encode() for text in texts]
        self._tokens: dict[bytes, list[int]] = defaultdict(list)
        self._next: dict[bytes, set[int]] = defaultdict(set)
        for token, spelling in enumerate(self._spellings):
            if texts[token].strip():
                self._tokens[spelling].append(token)
                for length, label in enumerate(spelling):
                    self._next[spelling[:length]].add(label)

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each label at each state, and the states for the decoder."""
        hidden = self.layers(states[None])[0]
        return self._scores(hidden), states + self.back(hidden)

    def loss(self, states: Tensor, words: Iterable[Sequence[int]]) -> Tensor:
        """The CTC loss for each label, given the tokens of each word."""
        scores = self._scores(self.layers(states[None])[0])
        labels = [label for word in words for label in (*b"".join(self._spellings[token] for token in word), SPACE)]
        wanted = torch.tensor(labels, device=states.device)
        lengths = torch.tensor(len(scores)), torch.tensor(len(labels))
        return functional.ctc_loss(scores, wanted, *lengths, BLANK, zero_infinity=True)

    def _scores(self, hidden: Tensor) -> Tensor:
        return functional.log_softmax(self.labels(hidden).float(), dim=1)

    def continuations(self, prefix: Prefix, scores: Floats, wanted: int) -> Iterator[tuple[int, list[int], Prefix]]:
        """The spellings that may follow `prefix`, and the token `wanted`'s: their lengths, tokens and prefixes."""
        frontier = [(b"", prefix)]
        while frontier:
            yield from ((len(one), self._tokens[one], at) for one, at in frontier if one in self._tokens)
            longer = [
                (spelling + bytes([label]), extend(at, label, scores, BLANK))
                for spelling, at in frontier
                for label in self._next.get(spelling, ())
            ]
            frontier = [
                (spelling, at)
                for rank, (spelling, at) in enumerate(sorted(longer, key=lambda pair: -pair[1].score))
                if (rank < _MOST_SPELLINGS and at.score > prefix.score - _HOPELESS)
                or self._spellings[wanted].startswith(spelling)
            ]
