"""Running wav2vec 2.0 on ONNX Runtime."""

import json
import math
from pathlib import Path

from wordclock.audio.grid import Floats
from wordclock.runtime.sessions import open_session


class Wav2Vec2:
    def __init__(self, folder: Path, threads: int) -> None:
        """Load the folder that `prepare` wrote."""
        config = json.loads((folder / "config.json").read_bytes())
        self.vocabulary: dict[str, int] = json.loads((folder / "vocab.json").read_bytes())
        self.blank: int = config["pad_token_id"]
        self.stride: int = math.prod(config["conv_stride"])
        self._session = open_session(folder / "network.onnx", threads)

    def score(self, samples: Floats) -> Floats:
        scores: Floats = self._session.run(None, {"samples": samples})[0]
        return scores
