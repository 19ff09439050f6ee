"""The paper's joint loss."""

from collections.abc import Iterable
from typing import NamedTuple

from torch import Tensor


class Losses(NamedTuple):
    """The summed loss of a window's text tokens and of its timestamp tokens, and how many there are of each."""

    text: Tensor
    text_tokens: int
    timestamp: Tensor
    timestamp_tokens: int


def joint_loss(windows: Iterable[Losses], weight: float | None) -> Tensor:
    """`L_text + weight * L_timestamp`, each a mean over its own tokens. With no weight, one mean over all tokens."""
    text, texts, timestamp, timestamps = map(sum, zip(*windows, strict=True))
    loss = (
        (text + timestamp) / (texts + timestamps)
        if weight is None
        else text / max(texts, 1) + weight * timestamp / max(timestamps, 1)
    )
    assert isinstance(loss, Tensor)
    return loss
