"""Opening ONNX models."""

from pathlib import Path
from typing import TypeAlias

import onnxruntime

from wordclock.errors import ModelError

Session: TypeAlias = onnxruntime.InferenceSession

_ERRORS_ONLY = 3


def open_session(path: Path, threads: int = 1) -> Session:
    """Load a model. Any number of threads may run the session at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    try:
        return Session(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise ModelError(f"{path}: cannot load the model: {error}") from error
