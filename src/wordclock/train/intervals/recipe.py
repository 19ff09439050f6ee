"""The settings of an interval model. The defaults are the paper's method, at a scale that one CPU can train."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, model_validator

from wordclock.intervals import Form


class Speech(BaseModel, extra="forbid", frozen=True):
    """A manifest, and at most how many `hours` to take from it. `timer` labels the rows that have no word times."""

    manifest: Path
    language: str = Field("en", pattern="^[a-z]{2,3}$")
    hours: PositiveFloat | None = None
    timer: str = "auto"


class IntervalRecipe(BaseModel, extra="forbid", frozen=True):
    kind: Literal["intervals"]
    corpora: list[Speech] = Field(min_length=1)

    whisper: str = "openai/whisper-base"  # The encoder, and the decoder too unless a language model is named.
    language_model: str | None = None
    decoding: Literal["sequential", "parallel"] = "sequential"
    form: Form = "relative"
    pointer: bool = False
    ctc_windows: int = Field(0, ge=0)  # Above 0, a CTC head learns from this many further windows at each step.
    lora_rank: PositiveInt = 32
    head: Literal["full", "timestamps"] = "timestamps"  # The rows of the output head that are trained.

    weigh_timestamps: bool = True
    masking: float = Field(0.1, ge=0, le=1)
    plain_share: float = Field(0.0, ge=0, lt=1)  # Of the windows, which are transcribed without times.

    window_seconds: float = Field(30, ge=4, le=30)
    batch_seconds: PositiveFloat = 60  # On each device.
    steps: PositiveInt = 1000
    learning_rate: PositiveFloat = 0.001
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    cache_encoder: bool = True
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.decoding == "parallel" and (self.language_model or self.form != "relative" or not self.pointer):
            raise ValueError("parallel decoding needs Whisper's own decoder, the relative form and the pointer")
        if self.decoding == "parallel" and self.ctc_windows:
            raise ValueError("a CTC head needs sequential decoding")
        if self.pointer and self.form == "absolute":
            raise ValueError("the pointer needs a relative form")
        return self
