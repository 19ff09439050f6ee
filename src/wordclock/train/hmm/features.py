"""What the `hmm` models hear."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordclock.audio.features import mel_filters

BANDS = 64
_LEVEL_REACH = 24  # Groups of frames on each side that set the level: about a second.
_DYNAMIC_RANGE = 1e-8
_DIGITAL_SILENCE = 1e-16


class Features(nn.Module):
    """Power (batch, groups, STRIDE, frequency bins) to (batch, frames, 2 * BANDS)."""

    filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("filters", torch.from_numpy(mel_filters(BANDS)))

    def forward(self, spectra: Tensor) -> Tensor:
        """Each band against the loudest moment nearby, and against its own mean nearby. Neither changes with gain."""
        power = spectra @ self.filters
        groups = power.mean(dim=2, keepdim=True).transpose(1, 3)
        nearby = (1, 2 * _LEVEL_REACH + 1), (1, 1), (0, _LEVEL_REACH)
        peak = functional.max_pool2d(groups.mean(dim=1, keepdim=True), *nearby).transpose(1, 3)
        mean = functional.avg_pool2d(groups, *nearby, count_include_pad=False).transpose(1, 3)
        floor = (peak * _DYNAMIC_RANGE).clamp(min=_DIGITAL_SILENCE)  # The ONNX exporter would drop so small a sum.
        logs = (power + floor).log()
        both = [logs - (peak + floor).log() + 5, logs - (mean + 100 * floor).log() + 2]
        return torch.cat(both, dim=-1).flatten(1, 2) / 4
