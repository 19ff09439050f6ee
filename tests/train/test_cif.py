import json
from pathlib import Path

import numpy as np

from media import encode
from speech import STORY, say
from wordclock.pipeline.catalogue import HMM
from wordclock.text.words import split_words
from wordclock.timers.cif import CifTimer

RECIPE = """kind = "cif"
steps = 120
batch_windows = 1
learning_rate = 0.02
width = 32
blocks = 1
corpora = [{manifest = "rows.jsonl"}]
"""


def test_a_training_gives_a_timer_for_new_sentences(command):
    sounds = [say(sentence) for sentence in STORY[:-1]]
    rows = [{"audio": str(encode(Path(f"{n}.wav"), one.samples)), "text": one.text} for n, one in enumerate(sounds)]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("recipe.toml").write_text(RECIPE)
    assert command("train", "recipe.toml", "-o", "model", "-q") == (0, "model\n", [])
    new = say(STORY[-1])
    words = CifTimer(Path("model"), HMM.folder).time(new.samples, split_words(new.text), "en")
    assert np.abs(np.subtract([(word.start, word.end) for word in words], new.times)).mean() < 0.04


def test_speech_in_another_language_is_refused(command):
    Path("recipe.toml").write_text(RECIPE.replace('"}', '", language = "de"}'))
    status, _, (error,) = command("train", "recipe.toml")
    assert status == 1
    assert error.endswith("knows only English")
