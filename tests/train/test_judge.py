import json

from checks import valid
from media import encode
from speech import STORY, read, say
from wordclock import Engine
from wordclock.progress import Progress
from wordclock.train.hmm.judge import JudgeRecipe, train


def test_a_trained_judge_tells_a_wrong_word_in_speech_that_it_has_not_met(tmp_path):
    rows = [
        {"audio": str(encode(tmp_path / f"{n}.wav", say(text).samples)), "text": text}
        for n, text in enumerate(STORY[3:])
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    train(
        JudgeRecipe(kind="judge", manifests=["rows.jsonl"], steps=60), tmp_path, tmp_path / "out", Progress(quiet=True)
    )
    sound = read(STORY[:3])
    words = valid(Engine(timer=tmp_path / "out").align(sound.audio, sound.text.replace("sister", "cousin"))).words
    worst = min(words, key=lambda word: word.probability)
    assert (worst.text, worst.heard) == (" cousin", True)
    assert sum(word.probability > 0.5 for word in words) > 0.9 * len(words)
