"""The pointer's keys, and the targets that it and the interval head learn."""

import torch
from torch import Tensor, nn

from wordclock.train.blocks import Block

KEY_WIDTH = 128
_TARGET_SPREAD = 0.8  # Ticks.


class Keys(nn.Module):
    """A key for each 10 ms, from the encoder's states (each split in two) and the sound nearby."""

    def __init__(self, bands: int, width: int, blocks: int) -> None:
        super().__init__()
        self.from_states = nn.Linear(width, 2 * KEY_WIDTH)
        self.from_mel = nn.Linear(bands, KEY_WIDTH)
        self.layers = nn.Sequential(*(Block(KEY_WIDTH, 7) for _ in range(blocks)), nn.LayerNorm(KEY_WIDTH))

    def forward(self, mel: Tensor, states: Tensor) -> Tensor:
        """`mel` (frames, bands) and `states` (frames / 2, width) to (frames, KEY_WIDTH)."""
        x = self.from_states(states).reshape(-1, KEY_WIDTH) + self.from_mel(4 * (mel - mel.max()) + 4)
        keys: Tensor = self.layers(x[None])[0] / KEY_WIDTH**0.5
        return keys


def smoothed_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The summed cross-entropy of (rows, ticks) against targets that are spread over their neighbours."""
    distances = torch.arange(logits.shape[1], device=logits.device) - targets[:, None]
    wanted = (-((distances / _TARGET_SPREAD) ** 2) / 2).clamp(min=-60).softmax(dim=1)
    return -(wanted * logits.float().log_softmax(dim=1)).sum()
