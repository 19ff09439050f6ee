"""A timer from audio and text alone. Flite's English stands in for a new language, so its letters are its phones."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordclock
from checks import times, valid
from media import encode
from speech import STORY, read, say
from wordclock.audio.grid import HOP
from wordclock.progress import Progress
from wordclock.timers.hmm.states import PAUSE, STATES_PER_PHONE
from wordclock.timers.hmm.timer import NETWORK, HmmTimer
from wordclock.train import recipes
from wordclock.train.corpus import checked_rows
from wordclock.train.hmm.drawls import drawl, filler
from wordclock.train.hmm.edges import sharpen
from wordclock.train.hmm.labels import Manners, Utterance
from wordclock.train.hmm.manners import heard_manners
from wordclock.train.hmm.sentences import read_sentences
from wordclock.train.hmm.teachers import timer_labels

RECIPE = """kind = "hmm"
language = "la"
steps = 60
batch_rows = 2
learning_rate = 0.02
corpora = [{manifest = "rows.jsonl"}]
"""
QUIET = Progress(quiet=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder with the speech, the recipe and the finished `model`."""
    folder = tmp_path_factory.mktemp("language")
    rows = [
        {"audio": str(encode(folder / f"{n}.wav", say(text).samples)), "text": text} for n, text in enumerate(STORY)
    ]
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "recipe.toml").write_text(RECIPE)
    recipes.train(folder / "recipe.toml", folder, folder / "model", QUIET)
    return folder


@pytest.fixture
def train(command, run):
    def again(recipe, output):
        Path("recipe.toml").write_text(recipe)
        return command("train", "recipe.toml", "--data", run, "-o", output, "-q")

    return again


@pytest.mark.parametrize("timer", ["model", "model/work/gmm"])
def test_the_network_and_its_teacher_both_time_the_speech(run, timer):
    speech = read(STORY[:8])
    result = valid(wordclock.align(speech.audio, speech.text, timer=run / timer))
    assert result.language == "la"
    assert np.abs(times(result) - speech.times).mean() < 0.05


def test_a_second_run_keeps_the_teacher_and_the_checkpoint(train, run):
    teacher = run / "model/work/gmm" / NETWORK
    written = teacher.stat().st_mtime_ns
    status, _, (error,) = train(RECIPE.replace("60", "61"), run / "model")
    assert (status, teacher.stat().st_mtime_ns) == (1, written)
    assert "checkpoint.pt: is from another recipe" in error


def test_a_named_teacher_gives_its_language_and_phones(train, run):
    recipe = RECIPE.replace("60", "2").replace('language = "la"', f"teacher = '{run / 'model'}'\nsentences = 3")
    assert train(recipe, "pupil").status == 0
    pupil, teacher = HmmTimer(Path("pupil")), HmmTimer(run / "model")
    assert (pupil.language, pupil.inventory.phones) == ("la", teacher.inventory.phones)
    assert not Path("pupil/work/gmm").exists()


@pytest.mark.parametrize(
    ("teacher", "output", "message"),
    [
        ("hmm", "pupil", "hmm cannot do the language 'la'"),
        ("intervals", "pupil", "only an hmm timer can be a teacher"),
        ("gone", "pupil", "unknown timer 'gone'"),
        ("{run}/model", "{run}/model", "the teacher would be overwritten"),
    ],
)
def test_a_teacher_that_cannot_teach_is_refused(train, run, teacher, output, message):
    status, _, (error,) = train(f"{RECIPE}teacher = '{teacher.format(run=run)}'", output.format(run=run))
    assert status
    assert message in error


def test_kinds_of_phone_are_told_from_their_sound(run):
    teacher = HmmTimer(wordclock.SAMPLE.with_name("hmm-en"))
    sentences = read_sentences(checked_rows(run / "rows.jsonl"), "en", QUIET)
    manners = heard_manners(timer_labels(teacher, sentences, QUIET))
    stops, vowels, nasals = (
        set(map(teacher.inventory.phone_of, kind)) for kind in (manners.stops, manners.vowels, manners.nasals)
    )
    assert stops >= {"P", "K", "CH"}
    assert vowels >= {"AA", "AE", "EH", "AY", "OW"}
    assert nasals >= {"M", "N"}
    assert not {"S", "SH", "F"} & (vowels | nasals)


PHONES = st.sampled_from([1, 4, 7, 10])
KINDS = st.lists(PHONES, max_size=2)


@given(
    st.lists(st.tuples(st.booleans(), PHONES, st.integers(1, 6)), min_size=1, max_size=6),
    st.integers(0, 9),
    st.builds(Manners, KINDS, KINDS, KINDS, KINDS, KINDS),
)
def test_labels_stay_in_order_and_in_the_audio_whatever_the_phones(phones, last_pause, manners):
    states = []
    for pause, phone, frames in phones:
        states += [(PAUSE, 5)] * pause + [(phone + n, frames) for n in range(STATES_PER_PHONE)]
    classes, lengths = map(np.array, zip(*states, (PAUSE, last_pause), strict=True))
    rng = np.random.default_rng(0)
    samples = (rng.normal(size=lengths.sum() * HOP) * np.repeat(10 ** rng.uniform(0, 3, lengths.sum()), HOP)).round()
    sharp = sharpen(Utterance(samples.astype(np.int16), classes, np.cumsum(lengths, dtype=float) - lengths), manners)
    for one in (sharp, drawl(rng, sharp, manners), filler(rng, sharp, manners)):
        assert (np.diff([0, *one.starts, len(one.samples) / HOP + 1]) >= 0).all()
        assert (len(one.classes), one.classes[-1]) == (len(one.starts), PAUSE)
