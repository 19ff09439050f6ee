"""Building a model from its recipe, writing its folder, and using a sequential model's folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from safetensors.torch import save as to_bytes
from torch import nn
from transformers import WhisperForConditionalGeneration
from transformers.utils import logging
from transformers.utils.hub import cached_file

from wordclock.audio.grid import Floats
from wordclock.errors import ModelError
from wordclock.files import atomic
from wordclock.recognisers import Recognised
from wordclock.recognisers.catalogue import ADAPTER, HEADS
from wordclock.recognisers.whisper.prepare import alignment_heads
from wordclock.runtime.descriptions import read_description, write_description
from wordclock.train.export import export_onnx
from wordclock.train.intervals.decoders import LanguageModelDecoder, WhisperDecoder
from wordclock.train.intervals.hearing import Ear
from wordclock.train.intervals.hybrid import joint_search
from wordclock.train.intervals.parallel import ParallelModel
from wordclock.train.intervals.recipe import IntervalRecipe
from wordclock.train.intervals.sequential import SequentialModel
from wordclock.train.intervals.writing import Writer
from wordclock.transcript import Word

Model = ParallelModel | SequentialModel


def build(recipe: IntervalRecipe, dtype: torch.dtype = torch.float32) -> tuple[Ear, Model]:
    """The pretrained parts with fresh trainable ones. `dtype` is that of a language model's frozen weights."""
    logging.disable_progress_bar()
    torch.manual_seed(recipe.seed)
    try:
        whisper = WhisperForConditionalGeneration.from_pretrained(recipe.whisper, dtype=torch.float32)
        ear = Ear(whisper.model, filled=recipe.decoding == "parallel")
        if recipe.language_model:
            body = LanguageModelDecoder(recipe.language_model, ear.width, recipe.lora_rank, dtype)
            return ear, SequentialModel(body, ear.bands, ear.width, recipe)
        decoder = WhisperDecoder(recipe.whisper, whisper, recipe.lora_rank)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load a model that the recipe names: {str(error).splitlines()[0]}") from error
    if recipe.decoding == "sequential":
        return ear, SequentialModel(decoder, ear.bands, ear.width, recipe)
    heads = alignment_heads(whisper.config.to_dict(), whisper.generation_config.to_dict())
    return ear, ParallelModel(decoder, ear.bands, heads)


def save(model: Model, ear: Ear, recipe: IntervalRecipe, output: Path) -> None:
    """Only what was trained is written. The pretrained weights stay with their publishers."""
    fields: dict[str, Any] = {"languages": sorted({speech.language for speech in recipe.corpora})}
    trained: nn.Module = model
    if isinstance(model, ParallelModel):
        trained = model.decoder.body
        inputs = {
            "mel": (torch.ones(40, ear.bands), {0: "frames"}),
            "states": (torch.ones(20, ear.width), {0: "steps"}),
            "hidden": (torch.ones(9, ear.width), {0: "tokens"}),
            "attention": (torch.ones(9, 20), {0: "tokens", 1: "steps"}),
            "rows": (torch.ones(3, 4, dtype=torch.long), {0: "words"}),
        }
        export_onnx(model.heads, inputs, output / HEADS)
        fields["alignment_heads"] = model.alignment_heads
    weights = {name: weight.detach().half() for name, weight in trained.named_parameters() if weight.requires_grad}
    with atomic(output / ADAPTER) as scratch:
        scratch.write_bytes(to_bytes(weights))
    whisper = str(Path(recipe.whisper).resolve()) if Path(recipe.whisper).is_dir() else recipe.whisper
    revision = Path(
        cached_file(whisper, "config.json") or ""
    ).parent.name  # The hub's cache names a folder by its commit.
    settings = recipe.model_dump(mode="json") | {"whisper": whisper}
    write_description(output, f"intervals-{recipe.decoding}", revision=revision, recipe=settings, **fields)


class SequentialRecogniser:
    """A sequential model as a recogniser and a timer. It runs on PyTorch.

    With `joint`, a model that has a CTC head writes with its help.
    """

    retry_seconds = float("inf")

    def __init__(self, folder: Path, joint: bool = True) -> None:
        description = read_description(folder)
        self.languages: list[str] = description["languages"]
        recipe = IntervalRecipe.model_validate(description["recipe"])
        self.window_seconds = recipe.window_seconds
        self._ear, model = build(recipe)
        assert isinstance(model, SequentialModel)
        model.load_state_dict(load_file(folder / ADAPTER), strict=False)
        self._model = model.eval()
        self._letters = model.letters if joint else None

    def recognise(self, samples: Floats, language: str | None) -> Recognised:
        language = language or self.languages[0]
        writer = Writer(self._model, self._ear(samples), language)
        if self._letters is None or writer.letter_scores is None:
            return Recognised(writer.words(), language)
        return Recognised(joint_search(writer, self._letters, writer.letter_scores.numpy()), language)

    def time(self, samples: Floats, texts: Sequence[str], language: str) -> list[Word]:
        return Writer(self._model, self._ear(samples), language).times(texts)

    def plain_text(self, samples: Floats, language: str) -> str:
        """The other task of the prompt: words with no times."""
        return Writer(self._model, self._ear(samples), language, timed=False).plain_text()
