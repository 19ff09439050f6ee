"""The frozen speech encoder."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import WhisperModel

from wordclock.audio.grid import HOP, Floats
from wordclock.recognisers.whisper.inputs import WINDOW_FRAMES, log_mel

_TAIL = 40  # Frames of silence after a window that is not filled out.


class Heard(NamedTuple):
    """`mel` is (frames, bands) and `states` is (frames / 2, width). The first `ticks` frames are the audio's."""

    mel: Tensor
    states: Tensor
    ticks: int


class Ear(nn.Module):
    """With `filled`, a window is filled out to 30 s, as Whisper's untouched decoder expects. That costs the most."""

    def __init__(self, whisper: WhisperModel, filled: bool) -> None:
        super().__init__()
        self.encoder = whisper.encoder.requires_grad_(False)
        self.bands: int = whisper.config.num_mel_bins
        self.width: int = whisper.config.d_model
        self._filled = filled

    @torch.no_grad()
    def forward(self, samples: Floats) -> Heard:
        ticks = min(len(samples) // HOP, WINDOW_FRAMES)
        frames = WINDOW_FRAMES if self._filled else min(4 * int(np.ceil((ticks + _TAIL) / 4)), WINDOW_FRAMES)
        encoder = self.encoder.eval()
        mel = torch.from_numpy(log_mel(samples, self.bands, frames)).to(encoder.device)
        x = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mel.T[None])))).transpose(1, 2)
        x = x + encoder.embed_positions.weight[: frames // 2]
        for layer in encoder.layers:
            x = layer(x, None)
        return Heard(mel, encoder.layer_norm(x)[0].float(), ticks)
