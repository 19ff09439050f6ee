import json
import tomllib
from pathlib import Path

import pytest
from pydantic import ValidationError

from wordclock.progress import Progress
from wordclock.text.spelling import MODEL_FILE, SpellingModel
from wordclock.train.spelling import SpellingRecipe, train


def test_the_shipped_recipe_holds_the_defaults():
    recipe = tomllib.loads((Path(__file__).parents[2] / "recipes" / "spelling-en.toml").read_text())
    assert SpellingRecipe(**recipe) == SpellingRecipe(kind="spelling")


def test_unknown_keys_are_refused():
    with pytest.raises(ValidationError, match="stpes"):
        SpellingRecipe(kind="spelling", stpes=3)


def test_a_short_training_learns_regular_spellings(tmp_path):
    recipe = SpellingRecipe(
        kind="spelling", width=32, hidden=32, blocks=1, steps=200, learning_rate=0.02, held_out_share=0.003
    )
    train(recipe, tmp_path, Progress(quiet=True))
    assert SpellingModel(tmp_path / MODEL_FILE).guess("blip")[0] == ("B", "L", "IH", "P")
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["phone_error"] < 0.35
    assert metrics["word_error_of_two_guesses"] < metrics["word_error"]
