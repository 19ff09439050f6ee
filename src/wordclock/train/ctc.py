"""Any CTC model that `transformers` knows, for the `ctc` timer. wav2vec 2.0 itself needs no PyTorch."""

import threading
from pathlib import Path

import numpy as np
import torch
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer, logging

from wordclock.audio.grid import SAMPLE_RATE, Floats
from wordclock.errors import ModelError, first_line

_PROBE = 20_480  # Samples: a whole number of steps of 10, 20, 40 or 80 ms.


class TransformersNetwork:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        torch.set_num_threads(threads)
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._running = threading.Lock()  # Some models change their own tables of positions as they run.
        try:
            self._features = AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)
            self._model = AutoModelForCTC.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False).eval()
            self.vocabulary: dict[str, int] = AutoTokenizer.from_pretrained(folder, trust_remote_code=False).get_vocab()
            short, long = (self.score(np.zeros(n * _PROBE, np.float32)) for n in (1, 2))
        except Exception as error:  # The loaders' errors share no base class.
            raise ModelError(f"{folder}: cannot be used as a CTC model: {first_line(error)}") from error
        self.blank: int = self._model.config.pad_token_id
        self.stride = round(_PROBE / (len(long) - len(short)))

    def score(self, samples: Floats) -> Floats:
        inputs = self._features(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        with self._running, torch.inference_mode():
            scores: Floats = self._model(**inputs).logits[0].log_softmax(dim=-1).numpy()
        return scores
