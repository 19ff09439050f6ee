"""A layer that several networks are made of."""

from torch import Tensor, nn


class Block(nn.Module):
    """A depthwise convolution over time, then two layers on each frame. Shapes are (batch, frames, width)."""

    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(width, width, (1, kernel), padding=(0, kernel // 2), groups=width)
        self.layers = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        mixed = self.mix(x[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        result: Tensor = x + self.layers(mixed)
        return result
