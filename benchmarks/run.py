"""Run wordclock and its peers side by side, as whole processes, and print the tables of docs/benchmarks.md.

python benchmarks/run.py SPEECH_FOLDER [TABLE...]
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from material import WORDCLOCK, Material, Run, corrupted, run, seconds_of, table

import wordclock

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
ALIGN = [*WORDCLOCK, "align", "--quiet"]
TRANSCRIBE = [*WORDCLOCK, "transcribe", "--quiet"]
TOOLS = {
    "`align`": ALIGN,
    "`align --timer intervals`": [*ALIGN, "--timer", "intervals"],
    "`transcribe`": TRANSCRIBE,
    "`transcribe --model intervals`": [*TRANSCRIBE, "--model", "intervals"],
    "PocketSphinx": [*PEERS, "pocketsphinx", "en-us"],
    "Whisper base, untouched": [*PEERS, "whisper", "openai/whisper-base"],
}
HMM, TIMER, PARAKEET, INTERVALS, SPHINX, WHISPER = TOOLS
SMALL, BASE = "faster-whisper small", "faster-whisper base"


class Bench:
    def __init__(self, speech: Path, work: Path) -> None:
        self.work, self.material = work, Material(speech, work)
        self.measure = cache(self._measure)
        timit = self.material.rows("timit-dev")
        self.timit = self.material.clips("timit", timit)
        self.joined = self.material.clips("timit-joined", [self.material.join("timit-joined", timit)])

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
        chapter = material.clips(
            "chapter", [row for row in material.rows("awkward") if row.id == "librispeech_chapter"]
        )
        half_hour = material.first("librispeech-train", 1800)
        jobs = [
            ("A chapter of 4.6 minutes", chapter, [PARAKEET, SMALL]),
            ("A chapter of 4.6 minutes", chapter, [INTERVALS, BASE]),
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

    def start(self) -> str:
        row = min(self.material.rows("timit-dev"), key=lambda row: abs((row.duration or 0) - 3))
        clip = self.material.clips("clip", [row])
        commands = {"`--help`": [*WORDCLOCK, "--help"]}
        commands |= {
            f"{tool}, a 3 s clip": [*TOOLS[tool], clip, "-o", self.work / "clip"] for tool in (HMM, PARAKEET, INTERVALS)
        }
        rows = (
            [name, f"{statistics.median(run(command).seconds for _ in range(5)):.2f}"]
            for name, command in commands.items()
        )
        return table(["Command", "Seconds, median of 5"], rows)

    def length(self) -> str:
        rows = []
        for tool, minutes in ((HMM, 30), (HMM, 300), (PARAKEET, 3), (PARAKEET, 30)):
            name = f"long-{minutes}"
            manifest = self.material.clips(
                name, [self.material.join(name, self.material.first("librispeech-train", 60 * minutes))]
            )
            done = self.measure(tool, manifest)
            rows.append([tool, minutes, f"{seconds_of(manifest) / done.seconds:.1f}", f"{done.megabytes:.0f}"])
        return table(["Tool", "Minutes in one file", "Times real time", "Peak MB"], rows)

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
        vocabulary = [
            word for row in self.material.rows("librispeech-train") for word in (row.text or "").lower().split()
        ]
        engine, rng, rows = wordclock.Engine(), random.Random(0), []
        for name in ("timit-dev", "librispeech-other-dev"):
            found = defaultdict(list)
            for row in self.material.rows(name):
                kinds, texts = zip(*corrupted((row.text or "").lower().split(), vocabulary, rng), strict=True)
                for kind, word in zip(kinds, engine.align(row.audio, " ".join(texts), "en").words, strict=True):
                    found[kind].append(word)
            for kind in ("untouched", "inserted", "replaced"):
                words = found[kind]
                shares = [sum(not w.heard for w in words), sum(w.probability < 0.5 for w in words)]
                rows.append([f"`{name}`", kind, len(words), *(f"{100 * n / len(words):.1f}" for n in shares)])
        return table(["Speech", "Words", "Count", "Not heard, %", "Not heard or under 0.5, %"], rows)

    def _measure(self, tool: str, manifest: Path) -> Run:
        command = TOOLS.get(tool) or [*PEERS, "faster-whisper", self._converted(tool.split()[-1])]
        with tempfile.TemporaryDirectory() as output:
            return run(command, manifest, Path(output))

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


def main(tables: Sequence[str] = ("accuracy", "speed", "start", "length", "text", "doubt")) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="the folder of speech sets that docs/benchmarks.md describes")
    parser.add_argument("tables", nargs="*", default=tables, help=f"any of {', '.join(tables)}; default all")
    parser.add_argument("--work", type=Path, default=Path("runs/benchmark"), help="for inputs and converted models")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"unknown table {min(unknown)}")
    for name in ("parakeet", "intervals"):
        run([*WORDCLOCK, "models", "download", name])
    run([*WORDCLOCK, "demo"])  # Fills Numba's cache.
    bench = Bench(arguments.speech, arguments.work)
    for name in arguments.tables:
        print(f"\n{getattr(bench, name)()}", flush=True)


if __name__ == "__main__":
    main()
