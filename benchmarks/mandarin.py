"""The default Mandarin transcription beside Whisper turbo under `transformers`, on `aishell-dev`.

python benchmarks/mandarin.py SPEECH_FOLDER
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import cn2an
from material import WORDCLOCK, Material, run, table
from rapidfuzz.distance import Levenshtein

import wordclock
from wordclock.recognisers.whisper.model import in_script

PEER = [sys.executable, Path(__file__).with_name("peers.py"), "whisper", "openai/whisper-large-v3-turbo"]
WORK = Path("runs/benchmark")
CLIPS_IN_A_FILE = 4  # They fit in one window of Whisper's, so neither side has to cut.


def characters(text: str) -> str:
    """Without punctuation, and with numbers as they are read."""
    with warnings.catch_warnings(action="ignore"):
        return "".join(filter(str.isalnum, cn2an.transform(text, "an2cn").lower()))


def main(speech: str) -> None:
    material = Material(Path(speech), WORK)
    clips = material.rows("aishell-dev")
    rows = [material.join(f"zh-{n}", clips[n : n + CLIPS_IN_A_FILE]) for n in range(0, len(clips), CLIPS_IN_A_FILE)]
    truths, lines = [characters(row.text or "") for row in rows], []
    for name, command, language in (
        ("`transcribe`, with no language given", [*WORDCLOCK, "transcribe", "--quiet"], None),
        ("Whisper turbo under `transformers`, told the language", PEER, "zh"),
    ):
        output = WORK / f"mandarin-{len(lines)}"
        run(command, material.clips("mandarin", [replace(row, language=language) for row in rows]), output)
        texts = [wordclock.load(output / f"{row.audio.stem}.json").text for row in rows]
        rates = (
            100 * sum(map(Levenshtein.distance, truths, map(characters, version))) / sum(map(len, truths))
            for version in (texts, in_script(texts, traditional=False))
        )
        lines.append([name, *(f"{rate:.1f}" for rate in rates)])
    print(table(["Tool", "CER", "CER once simplified"], lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
