"""Reading a recipe, and running the training that it names."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from wordclock.formats.reading import naming, read_text
from wordclock.progress import Progress
from wordclock.train import cif, spelling
from wordclock.train.hmm import dnn, gmm, judge
from wordclock.train.intervals.recipe import IntervalRecipe

Recipe = cif.CifRecipe | dnn.HmmRecipe | gmm.GmmRecipe | IntervalRecipe | judge.JudgeRecipe | spelling.SpellingRecipe


def read_recipe(path: Path) -> Recipe:
    reader: TypeAdapter[Recipe] = TypeAdapter(Annotated[Recipe, Field(discriminator="kind")])
    with naming(path):
        try:
            return reader.validate_python(tomllib.loads(read_text(path)))
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"{'.'.join(map(str, fault['loc'][1:])) or 'recipe'}: {fault['msg']}") from error


def train(path: Path, data: Path, output: Path, progress: Progress) -> None:
    """Train from the recipe at `path`, whose manifests are below `data`, into the folder `output`."""
    recipe = read_recipe(path)
    if isinstance(recipe, dnn.HmmRecipe):
        dnn.train(recipe, data, output, progress)
    elif isinstance(recipe, gmm.GmmRecipe):
        gmm.train(recipe, data, output, progress)
    elif isinstance(recipe, judge.JudgeRecipe):
        judge.train(recipe, data, output, progress)
    elif isinstance(recipe, cif.CifRecipe):
        cif.train(recipe, data, output, progress)
    elif isinstance(recipe, IntervalRecipe):
        from wordclock.train.intervals import training  # It brings in `transformers`, which is slow to import.

        training.train(recipe, data, output, progress)
    else:
        spelling.train(recipe, output, progress)
