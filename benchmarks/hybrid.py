"""A sequential model on `timit-dev`, with and without its CTC head in the search.

python benchmarks/hybrid.py SPEECH_FOLDER MODEL_FOLDER
"""

import sys
from collections import Counter
from pathlib import Path

from material import rows_of, table
from rapidfuzz.distance import Levenshtein

from wordclock.audio.recording import Recording
from wordclock.evaluate.metrics import Clip, comparable, score
from wordclock.train.intervals.folder import SequentialRecogniser

KEYS = ("mae_ms", "precision_80", "recall_80", "wer")


def main(speech: str, folder: str) -> None:
    rows, lines = rows_of(Path(speech, "timit-dev", "manifest.jsonl")), []
    for name, joint in (("The decoder alone, greedy", False), ("With the CTC head, a beam of 3", True)):
        model = SequentialRecogniser(Path(folder), joint)
        pairs = [
            (Clip(row.words or (), True), Clip(model.recognise(Recording(row.audio).read(), "en").words, True))
            for row in rows
        ]
        figures = score(pairs)
        edits = Counter(edit.tag for pair in pairs for edit in Levenshtein.editops(*(comparable(c)[0] for c in pair)))
        lines.append([name, *map(figures.get, KEYS), edits["insert"], edits["delete"]])
    print(table(["Search", "Error, ms", "Precision, 80 ms", "Recall, 80 ms", "WER", "Invented", "Omitted"], lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
