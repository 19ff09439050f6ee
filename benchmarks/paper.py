"""The comparisons of arXiv 2608.24041 at one CPU's scale: train each variant, then print the table and draw the plot.

python benchmarks/paper.py SPEECH_FOLDER
"""

import argparse
import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
from material import WORDCLOCK, Material, run, table
from matplotlib.figure import Figure

import wordclock
from wordclock.audio.recording import Recording
from wordclock.evaluate.metrics import Clip, score
from wordclock.train.intervals.folder import SequentialRecogniser

RECIPE = Path(__file__).parents[1] / "recipes" / "paper-small.toml"
VARIANTS = {
    "Relative, as in the paper": {},
    "Absolute": {"form": "absolute"},
    "Relative, without loss weighting": {"weigh_timestamps": False},
    "Relative, without masking": {"masking": 0.0},
    "Relative, with the pointer": {"pointer": True},
}
TOLERANCES = (80, 160, 240)
LONG_SECONDS, BIN_SECONDS = 29.5, 3


def train(changes: dict[str, object], speech: Path, folder: Path, first: Path) -> None:
    """Train unless it is done. Variants share the first one's labels and encoder states."""
    if (folder / "model.json").exists():
        return
    if folder != first and not folder.exists():
        shutil.copytree(first / "work", folder / "work", ignore=shutil.ignore_patterns("checkpoint.pt"))
    folder.mkdir(parents=True, exist_ok=True)
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in changes.items())
    (folder / "recipe.toml").write_text(settings + RECIPE.read_text())
    run([*WORDCLOCK, "train", folder / "recipe.toml", "--data", speech, "-o", folder])


def groups(material: Material, seconds: float) -> list[tuple[np.ndarray, tuple[wordclock.Word, ...]]]:
    """`timit-dev` joined into recordings of up to `seconds`."""
    held: list[list] = [[]]
    for row in material.rows("timit-dev"):
        if sum(clip.duration for clip in [*held[-1], row]) > seconds:
            held.append([])
        held[-1].append(row)
    joined = (material.join("group", rows) for rows in held)
    return [(Recording(row.audio).read(), row.words or ()) for row in joined]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/paper"))
    arguments = parser.parse_args()
    trained_seconds = tomllib.loads(RECIPE.read_text())["window_seconds"]
    material = Material(arguments.speech, arguments.work)
    short, long = groups(material, trained_seconds), groups(material, LONG_SECONDS)
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="Position in the recording, s", ylabel="Mean boundary error, ms", yscale="log")
    rows = []
    for n, (name, changes) in enumerate(VARIANTS.items()):
        train(changes, arguments.speech, arguments.work / str(n), arguments.work / "0")
        model = SequentialRecogniser(arguments.work / str(n))
        own = score((Clip(words, True), Clip(model.recognise(audio, "en").words, True)) for audio, words in short)
        cells = [
            " / ".join(str(own[f"{key}_{ms}"]) for key in ("precision", "recall", "avg_diff")) for ms in TOLERANCES
        ]
        rows.append([name, *cells, own["mae_ms"], own["wer"]])
        places, errors = [], []
        for audio, words in long:
            for true, timed in zip(words, model.time(audio, [f" {word.text}" for word in words], "en"), strict=True):
                places += [true.start, true.end]
                errors += [abs(timed.start - true.start), abs(timed.end - true.end)]
        bins = (np.array(places) // BIN_SECONDS).astype(int)
        means = 1000 * np.bincount(bins, errors) / np.bincount(bins)
        axes.plot((np.arange(len(means)) + 0.5) * BIN_SECONDS, means, "o-", label=name)
    axes.axvline(trained_seconds, color="grey", linestyle=":", label="Longest training window")
    figure.legend(fontsize="small", loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(arguments.work / "position.png")
    print(table(["Variant", *(f"{ms} ms" for ms in TOLERANCES), "Error, ms", "WER"], rows))


if __name__ == "__main__":
    main()
