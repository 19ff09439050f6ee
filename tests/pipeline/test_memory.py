"""What a job holds does not grow with the audio. The benchmarks measure whole processes, at ten hours."""

import tracemalloc

import pytest

from media import encode
from speech import say, silence
from wordclock import Engine
from wordclock.pipeline import reel


@pytest.mark.parametrize("job", ["align", "transcribe"])
def test_ten_times_the_length_holds_about_as_much(tmp_path, monkeypatch, job):
    monkeypatch.setattr(reel, "_IN_MEMORY", 1)
    engine = Engine(threads=1)
    minute = say("The old dog sleeps.") + silence(58)

    def peak(minutes):
        sound = sum([minute] * minutes, silence(0))
        path = encode(tmp_path / f"{minutes}.wav", sound.samples)
        tracemalloc.start()
        result = engine.align(path, sound.text) if job == "align" else engine.transcribe(path, "en")
        held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert sum(word.heard for word in result.words) == 4 * minutes
        return held

    peak(3)  # Loads the models, and compiles the searches.
    assert peak(30) < 1.3 * peak(3)
