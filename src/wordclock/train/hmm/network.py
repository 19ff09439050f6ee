"""The network that scores phone states every 10 ms."""

from torch import Tensor, nn
from torch.nn import functional

from wordclock.timers.hmm.scorer import STRIDE
from wordclock.train.blocks import Block
from wordclock.train.hmm.features import BANDS, Features


class StateNetwork(nn.Module):
    """Narrow blocks at 10 ms keep the edges sharp; wide ones at 40 ms between them tell the phones apart cheaply."""

    def __init__(self, classes: int, fine_width: int, coarse_width: int, coarse_blocks: int) -> None:
        super().__init__()
        self.features = Features()
        self.before = nn.Sequential(nn.Linear(2 * BANDS, fine_width), Block(fine_width, 5), Block(fine_width, 5))
        self.coarse = nn.Sequential(
            nn.Linear(STRIDE * fine_width, coarse_width),
            *(Block(coarse_width, 7) for _ in range(coarse_blocks)),
            nn.LayerNorm(coarse_width),
            nn.Linear(coarse_width, STRIDE * fine_width),
        )
        self.after = nn.Sequential(Block(fine_width, 7), Block(fine_width, 7), nn.LayerNorm(fine_width))
        self.head = nn.Linear(fine_width, classes)

    def scale_scores(self, factor: float) -> None:
        """Above 1 it is surer of what it hears. A wrong text passes for right where every phone seems possible."""
        for weights in self.head.parameters():
            weights.data *= factor

    def classify(self, features: Tensor) -> Tensor:
        x = self.before(features)
        x = x + self.coarse(x.reshape(x.shape[0], -1, STRIDE * x.shape[2])).reshape(x.shape)
        return functional.log_softmax(self.head(self.after(x)), dim=-1)

    def forward(self, spectra: Tensor) -> Tensor:
        """Power (batch, groups, STRIDE, frequency bins) to log-probabilities (batch, frames, classes)."""
        return self.classify(self.features(spectra))
