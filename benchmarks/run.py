"""Run wordclock and its peers side by side, as whole processes, and print the tables of docs/benchmarks.md.

python benchmarks/run.py SPEECH_FOLDER [TABLE...]
"""

import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path

from material import TIMERS, WORDCLOCK, Material, Run, corrupted, print_tables, run, seconds_of, table

import wordclock
from wordclock import Word

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
HMM, TIMER = "`align`", "`align --timer intervals`"
PARAKEET, INTERVALS = "`transcribe`", "`transcribe --model intervals`"
SPHINX, WHISPER = "PocketSphinx", "Whisper base, untouched"
OTHERS = {SPHINX: [*PEERS, "pocketsphinx", "en-us"], WHISPER: [*PEERS, "whisper", "openai/whisper-base"]}
TABLES = ("accuracy", "speed", "start", "length", "text", "doubt", "methods", "whisper")
SMALL, BASE = "faster-whisper small", "faster-whisper base"


class Bench:
    def __init__(self, speech: Path, work: Path) -> None:
        for name in ("parakeet", "intervals", "ctc", "whisper-tiny", "whisper-base", "whisper-small"):
            run([*WORDCLOCK, "models", "download", name])
        self.work, self.material = work, Material(speech, work)
        self.measure = cache(self._measure)
        timit = self.material.rows("timit-dev")
        self.timit = self.material.clips("timit", timit)
        self.joined = self.material.clips("timit-joined", [self.material.join("timit-joined", timit)])
        chapter = [row for row in self.material.rows("awkward") if row.id == "librispeech_chapter"]
        self.chapter = self.material.clips("chapter", chapter)
        self._measure(HMM, self.joined)  # Fills Numba's cache.

    def accuracy(self) -> str:
        material, timit = self.material, self.material.rows("timit-dev")
        telephone = material.clips("telephone", material.telephone(timit))
        spontaneous = material.clips("spontaneous", material.rows("spontaneous-dev"))
        sparse = material.clips("sparse", [material.join("sparse", timit * 4, longest_gap=40)])
        jobs = {
            "`timit-dev` clips": (self.timit, [HMM, TIMER, SPHINX, PARAKEET, INTERVALS]),
            "`timit-dev` as one file": (self.joined, [HMM, TIMER, PARAKEET, INTERVALS, SMALL, BASE]),
            "`timit-dev` 4 times in an hour, gaps to 40 s": (sparse, [HMM]),
            "`timit-dev` by telephone, noise at 15 dB": (telephone, [HMM, SPHINX]),
            "`spontaneous-dev`": (spontaneous, [HMM, TIMER, SPHINX]),
        }
        keys = ("mae_ms", "within_20", "precision_80", "recall_80", "recall_240", "wer")
        header = [
            "Speech",
            "Tool",
            "Error, ms",
            "Within 20 ms",
            "Precision, 80 ms",
            "Recall, 80 ms",
            "Recall, 240 ms",
            "WER",
        ]
        rows = (
            [name, tool, *map(self.measure(tool, manifest).figures.get, keys)]
            for name, (manifest, tools) in jobs.items()
            for tool in tools
        )
        return table(header, rows)

    def speed(self) -> str:
        material = self.material
        half_hour = material.first("librispeech-train", 1800)
        jobs = [
            ("A chapter of 4.6 minutes", self.chapter, [PARAKEET, SMALL]),
            ("A chapter of 4.6 minutes", self.chapter, [INTERVALS, BASE]),
            ("30 minutes of clips", material.clips("half-hour", half_hour), [HMM, SPHINX]),
        ]
        rows = []
        for name, manifest, tools in jobs:
            peer = self.measure(tools[-1], manifest)
            for tool in tools:
                done = self.measure(tool, manifest)
                rate, ratio = seconds_of(manifest) / done.seconds, peer.seconds / done.seconds
                rows.append([name, tool, f"{rate:.1f}", f"{ratio:.1f}", f"{done.megabytes:.0f}", done.figures["wer"]])
        return table(["Input", "Tool", "Times real time", "Against the peer", "Peak MB", "WER"], rows)

    def methods(self) -> str:
        rows = []
        for timer in TIMERS:
            tool = f"`align --timer {timer}`"
            clips, joined = self.measure(tool, self.timit), self.measure(tool, self.joined)
            rate = f"{seconds_of(self.joined) / joined.seconds:.0f}"
            errors = clips.figures["mae_ms"], joined.figures["mae_ms"]
            rows.append([f"`{timer}`", *errors, joined.figures["recall_80"], rate])
        return table(["Timer", "Error on clips, ms", "In one file", "Recall, 80 ms", "Times real time"], rows)

    def whisper(self) -> str:
        """Each size on two long files, with its own times, beside faster-whisper's."""
        rows = []
        for size in ("tiny", "base", "small"):
            for tool in (f"`transcribe --model whisper-{size} --timer attention`", f"faster-whisper {size}"):
                done, chapter = self.measure(tool, self.joined), self.measure(tool, self.chapter)
                rate = f"{(seconds_of(self.joined) + seconds_of(self.chapter)) / (done.seconds + chapter.seconds):.1f}"
                rows.append([tool, done.figures["mae_ms"], done.figures["wer"], chapter.figures["wer"], rate])
        return table(["Tool", "Error, ms", "WER, `timit-dev`", "WER, a chapter", "Times real time"], rows)

    def start(self) -> str:
        row = min(self.material.rows("timit-dev"), key=lambda row: abs((row.duration or 0) - 3))
        clip = self.material.clips("clip", [row])
        commands = {"`--help`": [*WORDCLOCK, "--help"]}
        commands |= {
            f"{tool}, a 3 s clip": [*self._command(tool), clip, "-o", self.work / "clip"]
            for tool in (HMM, PARAKEET, INTERVALS)
        }
        rows = (
            [name, f"{statistics.median(run(command).seconds for _ in range(5)):.2f}"]
            for name, command in commands.items()
        )
        return table(["Command", "Seconds, median of 5"], rows)

    def length(self) -> str:
        material, timit = self.material, self.material.rows("timit-dev")
        inputs = [
            *((HMM, "Reading", material.first("librispeech-train", 60 * minutes), 0) for minutes in (30, 300)),
            *((PARAKEET, "Reading", material.first("librispeech-train", 60 * minutes), 0) for minutes in (3, 30)),
            *((tool, "Sparse", timit * hours, 160) for tool in (HMM, PARAKEET) for hours in (1, 10)),
        ]
        rows = []
        for tool, kind, clips, gap in inputs:
            name = f"{kind.lower()}-{len(clips)}"
            manifest = material.clips(name, [material.join(name, clips, gap)])
            done, seconds = self.measure(tool, manifest), seconds_of(manifest)
            figures = f"{done.seconds:.1f}", f"{seconds / done.seconds:.0f}", f"{done.megabytes:.0f}"
            rows.append([tool, kind, round(seconds / 60), *figures])
        return table(["Tool", "Speech", "Minutes in one file", "Seconds", "Times real time", "Peak MB"], rows)

    def text(self) -> str:
        rows = []
        for name in ("timit-dev", "librispeech-other-dev", "aishell-dev"):
            manifest = self.timit if name == "timit-dev" else self.material.clips(name, self.material.rows(name))
            tools = [INTERVALS, WHISPER] if name == "aishell-dev" else [INTERVALS, WHISPER, PARAKEET]
            figures = [self.measure(tool, manifest).figures for tool in tools]
            rows.append([f"`{name}`", *(one.get("cer", one["wer"]) for one in figures), None][:4])
        return table(["WER, or CER for Mandarin", INTERVALS, WHISPER, PARAKEET], rows)

    def doubt(self) -> str:
        """How `align` marks words when a tenth of the text is deleted, inserted or replaced."""
        material, rows = self.material, []
        vocabulary = [word for row in material.rows("librispeech-train") for word in (row.text or "").lower().split()]
        hour = material.join("sparse", material.rows("timit-dev") * 4, longest_gap=40)
        other = material.join("other", material.rows("librispeech-other-dev"))
        for name, row, versions, model in (
            ("`timit-dev` 4 times in an hour", hour, 8, "auto"),
            ("`librispeech-other-dev` as one file", other, 1, "auto"),
            ("The same, with `--model parakeet`", other, 1, "parakeet"),
        ):
            true = [word.text.strip() for word in row.words or ()] or (row.text or "").lower().split()
            right, wrong, errors = [], [], []
            for seed in range(versions):
                numbers, texts = zip(*corrupted(true, vocabulary, random.Random(seed)), strict=True)
                words = wordclock.align(row.audio, " ".join(texts), language="en", model=model).words
                for at, (n, word) in enumerate(zip(numbers, words, strict=True)):
                    (wrong if n is None else right).append(word)
                    if n is not None and row.words and word.heard:
                        errors.append(_error(row.words, n, words, at))
            shares = [
                f"{100 * statistics.fmean(map(marked, words)):.1f}"
                for words in (wrong, right)
                for marked in (lambda word: word.probability < 0.5, lambda word: not word.heard)
            ]
            error = f"{1000 * statistics.fmean(errors):.1f}" if errors else None
            rows.append([name, len(wrong), *shares[:2], len(right), *shares[2:], error])
        marks = "Flagged, %", "Not heard, %"
        return table(["Speech", "Wrong words", *marks, "Right words", *marks, "Their error, ms"], rows)

    def _measure(self, tool: str, manifest: Path) -> Run:
        with tempfile.TemporaryDirectory() as output:
            return run(self._command(tool), manifest, Path(output))

    def _command(self, tool: str) -> list[object]:
        """A tool in backquotes is a command of ours."""
        if tool.startswith("`"):
            return [*WORDCLOCK, *tool.strip("`").split(), "--quiet"]
        return OTHERS.get(tool) or [*PEERS, "faster-whisper", self._converted(tool.split()[-1])]

    def _converted(self, size: str) -> Path:
        """OpenAI's weights in CTranslate2's format, converted as faster-whisper's own are."""
        folder = self.work / f"faster-whisper-{size}"
        if not folder.exists():
            converter = [
                sys.executable,
                "-m",
                "ctranslate2.converters.transformers",
                "--model",
                f"openai/whisper-{size}",
            ]
            subprocess.run(
                [*converter, "--output_dir", folder, "--copy_files", "tokenizer.json", "--quantization", "int8"],
                check=True,
            )
        return folder


def _error(true: Sequence[Word], n: int, found: Sequence[Word], at: int) -> float:
    """The mean distance of a word's edges. Where either text has it twice in a row, the nearer twin counts."""
    text = found[at].text.strip()
    twins = ([w for w in side[max(i - 1, 0) : i + 2] if w.text.strip() == text] for side, i in ((true, n), (found, at)))
    return min(abs(a.start - b.start) + abs(a.end - b.end) for a, b in product(*twins)) / 2


if __name__ == "__main__":
    print_tables(Bench, TABLES, Path("runs/benchmark"))
