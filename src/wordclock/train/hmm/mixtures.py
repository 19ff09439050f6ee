"""A mixture of diagonal Gaussians over cepstra for each state."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordclock.train.hmm.features import BANDS, Features

_CEPSTRA = 13
DIMENSIONS = 3 * _CEPSTRA
_SPREAD = 0.2  # Standard deviations by which the halves of a split Gaussian move apart.
_RELEVANCE = 5.0  # Frames' worth of its old values that an update keeps, which steadies rare states.
_VARIANCE_FLOOR = 0.02  # Of the variance of all frames.
_TRAINING_SCALE = 0.25  # Softens the likelihoods, so that no round settles on a path too soon.


class Cepstra(nn.Module):
    """Power spectra to (batch, frames, DIMENSIONS): cepstra, their slopes, and the slopes of those."""

    cosines: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.features = Features()
        self.register_buffer(
            "cosines", torch.cos(math.pi / BANDS * torch.outer(torch.arange(BANDS) + 0.5, torch.arange(_CEPSTRA)))
        )

    def forward(self, spectra: Tensor) -> Tensor:
        parts = [self.features(spectra)[..., BANDS:] @ self.cosines]
        for _ in range(2):
            x = functional.pad(parts[-1], (0, 0, 2, 2), mode="replicate")
            parts.append((2 * (x[:, 4:] - x[:, :-4]) + x[:, 3:-1] - x[:, 1:-3]) / 10)
        return torch.cat(parts, dim=-1)


class Mixtures(nn.Module):
    """`means` and `variances` are (classes, Gaussians, DIMENSIONS). `counts` are the frames that each explained.

    `scale` multiplies the log-likelihoods.
    """

    means: Tensor
    variances: Tensor
    counts: Tensor

    def __init__(self, classes: int, frames: Tensor) -> None:
        """A flat start: every state is the one Gaussian of all `frames`."""
        super().__init__()
        self.scale = _TRAINING_SCALE
        self._floor = _VARIANCE_FLOOR * frames.var(dim=0)
        self.register_buffer("means", frames.mean(dim=0).repeat(classes, 1, 1))
        self.register_buffer("variances", frames.var(dim=0).repeat(classes, 1, 1))
        self.register_buffer("counts", torch.ones(classes, 1))

    def components(self, frames: Tensor) -> Tensor:
        """The weighted log-likelihood under each Gaussian, up to a constant, as (..., classes, Gaussians)."""
        weights = self.counts / self.counts.sum(dim=1, keepdim=True)
        offsets = weights.log() - (self.variances.log() + self.means**2 / self.variances).sum(dim=2) / 2
        slopes = torch.cat([self.means / self.variances, -0.5 / self.variances], dim=2)
        scores = functional.linear(torch.cat([frames, frames**2], dim=-1), slopes.flatten(0, 1), offsets.flatten())
        return torch.unflatten(scores, -1, weights.shape)

    def forward(self, frames: Tensor) -> Tensor:
        """Log-posteriors of the classes under equal priors."""
        return functional.log_softmax(self.components(frames).logsumexp(dim=-1) * self.scale, dim=-1)

    def statistics(self, frames: Tensor, occupancy: Tensor) -> Tensor:
        """Each Gaussian's count, sum and sum of squares, given each frame's probability of each class."""
        times, classes = torch.nonzero(occupancy > 1e-3, as_tuple=True)
        shares = torch.zeros(len(frames), *self.counts.shape)
        shares[times, classes] = (
            self.components(frames)[times, classes].softmax(dim=1) * occupancy[times, classes, None]
        )
        return torch.einsum("tcg,td->cgd", shares, torch.cat([torch.ones(len(frames), 1), frames, frames**2], dim=1))

    def update(self, statistics: Tensor) -> None:
        counts, sums, squares = statistics.split([1, DIMENSIONS, DIMENSIONS], dim=2)
        counts = counts + _RELEVANCE
        squares = (squares + _RELEVANCE * (self.variances + self.means**2)) / counts
        self.means = (sums + _RELEVANCE * self.means) / counts
        self.variances = torch.maximum(squares - self.means**2, self._floor)
        self.counts = counts[..., 0]

    def split(self) -> None:
        shift = _SPREAD * self.variances.sqrt() * torch.randn_like(self.means).sign()
        self.means = torch.cat([self.means + shift, self.means - shift], dim=1)
        self.variances, self.counts = self.variances.repeat(1, 2, 1), self.counts.repeat(1, 2) / 2
