"""Measure `transfer` and `find`, and print the tables of docs/matching.md.

python benchmarks/matching.py SPEECH_FOLDER [TABLE...]
"""

import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from material import WORDCLOCK, Material, open_wave, pcm, print_tables, run, table

import wordclock
from wordclock import Match, Segment, Transcript, Word
from wordclock.audio.features import mel_filters
from wordclock.audio.grid import SAMPLE_RATE, Floats, to_frames, to_seconds
from wordclock.audio.recording import Recording
from wordclock.formats.corpora.rows import Row
from wordclock.pipeline.matching.examples import Example, read_examples
from wordclock.pipeline.matching.finding import search_sounds
from wordclock.pipeline.matching.listening import listen, sounds_of
from wordclock.pipeline.matching.matches import MIN_SCORE, Search
from wordclock.pipeline.options import Options
from wordclock.timers.hmm.scorer import spectra

Times = list[tuple[float, float] | None]  # The true times of each word in an edit, or None where it was cut.
Outcomes = list[tuple[Word, tuple[float, float] | None]]
Kind = Callable[[Floats], Floats]  # Of feature.


class Edit(NamedTuple):
    samples: Floats
    times: Times


def filtered(samples: Floats, name: str, argument: str) -> Floats:
    """The samples through one of FFmpeg's filters."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="flt", sample_rate=SAMPLE_RATE, layout="mono")
    graph.link_nodes(source, graph.add(name, argument), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    graph.push(frame)
    graph.push(None)
    blocks = []
    try:
        while True:
            blocks.append(graph.pull().to_ndarray()[0])
    except av.EOFError:
        return np.concatenate(blocks)


def faster(samples: Floats, words: Sequence[Word], tempo: float) -> Edit:
    return Edit(filtered(samples, "atempo", str(tempo)), [(word.start / tempo, word.end / tempo) for word in words])


def spliced(samples: Floats, words: Sequence[Word], other: Floats, longest: int, every: int) -> Edit:
    """About every so many words, up to `longest` of them are cut out, or as much of `other` is put in."""
    rng, parts, times, position, shift = np.random.default_rng(0), [], [], 0, 0.0
    while len(times) < len(words):
        times += [(word.start + shift, word.end + shift) for word in words[len(times) :][: rng.integers(3, 2 * every)]]
        chosen = words[len(times) :][: rng.integers(longest) + 1]
        if chosen:
            start, end = round(chosen[0].start * SAMPLE_RATE), round(chosen[-1].end * SAMPLE_RATE)
            parts.append(samples[position:start])
            if rng.random() < 0.5:
                times += [None] * len(chosen)
                position, shift = end, shift - (end - start) / SAMPLE_RATE
            else:
                parts.append(other[rng.integers(len(other) - (end - start)) :][: end - start])
                position, shift = start, shift + (end - start) / SAMPLE_RATE
    return Edit(np.concatenate([*parts, samples[position:]]), times)


def timed(words: Sequence[Word]) -> Transcript:
    return Transcript((Segment(tuple(replace(w, text=f" {w.text.strip()}") for w in words)),), "en", words[-1].end)


def carry(words: Sequence[Word], samples: Floats, edit: Edit) -> Outcomes:
    moved = wordclock.transfer(timed(words), (samples, SAMPLE_RATE), (edit.samples, SAMPLE_RATE))
    return list(zip(moved.words, edit.times, strict=True))


def carried_figures(outcomes: Outcomes) -> list[str | None]:
    there = [(word, true) for word, true in outcomes if true]
    errors = np.array([np.abs(np.subtract((word.start, word.end), true)) for word, true in there if word.heard])
    gone = [word.heard for word, true in outcomes if not true]
    return [
        f"{1000 * errors.mean():.1f}" if there else None,
        f"{100 * (errors.max(axis=1) <= 0.08).mean():.1f}" if there else None,
        f"{len(there) - len(errors)} of {len(there)}" if there else None,
        f"{sum(gone)} of {len(gone)}" if gone else None,
    ]


def synthesised(path: Path, *command: object) -> Floats:
    """What a synthesiser writes to the path that ends its command."""
    subprocess.run([*map(str, command), path], check=True)
    return Recording(path).read()


def part(samples: Floats, start: float, end: float) -> Floats:
    return samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def phones(samples: Floats) -> Floats:
    return np.concatenate([sounds_of(s) for _, s in listen(Recording((samples, SAMPLE_RATE)), Options(), "Scoring")])


def example(label: str, samples: Floats) -> Example | None:
    """None if `find` would refuse it for holding no speech."""
    try:
        return read_examples({label: (samples, SAMPLE_RATE)}, Options())[0]
    except wordclock.InputError:
        return None


def cepstra(samples: Floats) -> Floats:
    """The usual baseline: 12 liftered MFCCs, less their mean, as unit vectors."""
    orders = np.arange(1, 13)
    cosines = np.cos(np.pi * np.outer(np.arange(32) + 0.5, orders) / 32) * np.sqrt(orders)
    values = np.log(spectra(samples) @ mel_filters(32) + 1e-7) @ cosines
    values -= values.mean(axis=0)
    return (values / np.linalg.norm(values, axis=1, keepdims=True)).astype(np.float32)


class Clip(NamedTuple):
    speaker: str
    samples: Floats
    words: Sequence[Word]


class Term(NamedTuple):
    """Some words of a clip."""

    clip: int
    text: str
    start: float
    end: float


class Haystack:
    """Clips end to end, with each kind of feature."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.clips = clips
        self.features = {kind: [kind(clip.samples) for clip in clips] for kind in (phones, cepstra)}

    def terms(self, count: int) -> list[Term]:
        """Every run of `count` words."""
        return [
            Term(n, " ".join(word.text.strip().lower() for word in words), words[0].start, words[-1].end)
            for n, clip in enumerate(self.clips)
            for words in zip(*(clip.words[k:] for k in range(count)), strict=False)
        ]

    def example(self, term: Term, kind: Kind) -> Example | None:
        """Phones are scored from the cut alone, as a user's are. MFCCs get the benefit of their whole clip's mean."""
        if kind is phones:
            return example(term.text, part(self.clips[term.clip].samples, term.start, term.end))
        return Example(term.text, self.features[kind][term.clip][to_frames(term.start) : to_frames(term.end)])

    def search(
        self, examples: Sequence[Example | None], kind: Kind, search: Search, without: Collection[str] = ()
    ) -> list[tuple[int, Match]]:
        """The matches in the clips of the other speakers, each with its clip and on that clip's clock."""
        chosen = [n for n, clip in enumerate(self.clips) if clip.speaker not in without]
        sounds = np.concatenate([self.features[kind][n] for n in chosen])
        starts = [*map(to_seconds, np.cumsum([0, *(len(self.features[kind][n]) for n in chosen)]))]
        usable, found = [one for one in examples if one], []
        for match in usable and search_sounds(usable, np.array_split(sounds, 1 + len(sounds) // 2400), search):
            n = int(np.searchsorted(starts, (match.start + match.end) / 2)) - 1
            found.append((chosen[n], replace(match, start=match.start - starts[n], end=match.end - starts[n])))
        return found


def is_hit(clip: int, match: Match, places: Sequence[Term]) -> bool:
    return any(clip == place.clip and place.start <= (match.start + match.end) / 2 <= place.end for place in places)


def ranking_figures(rankings: Sequence[tuple[list[bool], int]]) -> list[str]:
    """From each query's hits, best first, and its number of true places."""
    first = [any(hits[:1]) for hits, _ in rankings]
    at_n = [sum(hits[:count]) / count for hits, count in rankings]
    within = [min(sum(hits[:10]) / min(count, 10), 1) for hits, count in rankings]
    return [f"{100 * np.mean(values):.0f}" for values in (first, at_n, within)]


class Bench:
    def __init__(self, speech: Path, work: Path) -> None:
        self.work, self.material = work, Material(speech, work)
        self.timit = self.material.rows("timit-dev")

    def transfer(self) -> str:
        header = ["From `timit-dev` to", "Error, ms", "Both edges within 80 ms, %", "Words lost", "Absent words timed"]
        return table(header, ([name, *carried_figures(outcomes)] for name, outcomes in self._transfers()))

    def _transfers(self) -> Iterator[tuple[str, Outcomes]]:
        clips = [(Recording(row.audio).read(), row.words or ()) for row in self.timit]
        joined = self.material.join("timit-joined", self.timit)
        samples, words = Recording(joined.audio).read(), joined.words or ()
        same: Times = [(word.start, word.end) for word in words]
        other = Recording(self.material.join("other", self.material.first("librispeech-other-dev", 200)).audio).read()
        yield "1.25x tempo, clip by clip", [one for x, w in clips for one in carry(w, x, faster(x, w, 1.25))]
        for tempo in (1.25, 0.6, 2):
            yield f"{tempo}x tempo", carry(words, samples, faster(samples, words, tempo))
        telephone = Recording(self.material.telephone([joined])[0].audio).read()
        yield "A telephone band, noise at 15 dB", carry(words, samples, Edit(telephone, same))
        yield "Single words cut or put in", carry(words, samples, spliced(samples, words, other, 1, 6))
        yield "Up to 20 words cut or put in", carry(words, samples, spliced(samples, words, other, 20, 15))
        yield "Other speech", carry(words, samples, Edit(other, [None] * len(words)))
        unrelated = zip(clips, clips[9:] + clips[:9], strict=True)
        yield (
            "Another sentence, clip by clip",
            [one for (x, w), (y, _) in unrelated for one in carry(w, x, Edit(y, [None] * len(w)))],
        )
        yield "Itself, from Flite's reading", self._from_flite(joined, samples)
        readings = (self._from_flite(row, x) for row, (x, _) in zip(self.timit, clips, strict=True))
        yield "The same, clip by clip", [one for reading in readings for one in reading]

    def _from_flite(self, row: Row, samples: Floats) -> Outcomes:
        """The source's times are those that `align` gives to a synthesised reading."""
        words = row.words or ()
        voice = synthesised(self.work / "voice.wav", "flite", "-voice", "rms", "-t", row.text, "-o")
        aligned = wordclock.align((voice, SAMPLE_RATE), timed(words).text, language="en").words
        return carry(aligned, voice, Edit(samples, [(word.start, word.end) for word in words]))

    def hour(self) -> str:
        row = self.material.join("hour", self.material.first("librispeech-train", 3600))
        samples, seconds = Recording(row.audio).read(), np.arange(0.5, (row.duration or 0) - 1, 0.4).tolist()
        words = [Word("tick", start, start + 0.3) for start in seconds]
        timed(words).save(self.work / "hour.json")
        other = Recording(self.material.join("other", self.material.first("librispeech-other-dev", 200)).audio).read()
        edit = spliced(samples, words, other, 150, 300)
        with open_wave(self.work / "edit.wav") as file:
            file.writeframes(pcm(edit.samples))
        inputs = [self.work / name for name in ("hour.json", "hour.wav", "edit.wav")]
        done = run([*WORDCLOCK, "transfer", *inputs, "-o", self.work, "-f", "json", "--quiet"])
        outcomes = list(zip(wordclock.load(self.work / "edit.json").words, edit.times, strict=True))
        with open_wave(self.work / "query.wav") as file:
            file.writeframes(pcm(part(samples, 100, 101)))
        rows = [["`transfer`, an hour to an hour", done, *carried_figures(outcomes)]]
        for name, audio in (("3 minutes", "other.wav"), ("an hour", "hour.wav")):
            rows.append(
                [f"`find` in {name}", run([*WORDCLOCK, "find", self.work / "query.wav", self.work / audio, "-q"])]
            )
        header = ["Job", "Seconds", "Peak MB", "Error, ms", "Within 80 ms, %", "Lost", "Absent but timed"]
        return table(header, ([name, f"{one.seconds:.1f}", f"{one.megabytes:.0f}", *rest] for name, one, *rest in rows))

    def find(self) -> str:
        jobs = {
            "`timit-dev`, words": (self._haystack(self.timit, lambda row: row.words or ()), 1, 0.25),
            "`librispeech-other-dev`, words": (self.libri, 1, 0.3),
            "`librispeech-other-dev`, long words": (self.libri, 1, 0.5),
            "`librispeech-other-dev`, pairs of words": (self.libri, 2, 0.4),
        }
        rows = []
        for name, (haystack, count, shortest) in jobs.items():
            queries = self._queries(haystack, count, shortest)
            for kind in (phones, cepstra):
                rankings = []
                for term, places in queries:
                    own = haystack.clips[term.clip].speaker
                    found = haystack.search([haystack.example(term, kind)], kind, self._ranking(kind), [own])
                    rankings.append(([is_hit(*one, places) for one in found], len(places)))
                rows.append([name, len(queries), kind.__name__, *ranking_figures(rankings)])
        return self._rankings_table(rows)

    def languages(self) -> str:
        """With no word times to go by, a match is right if the text of its clip has the term."""
        rows = []
        for name, (searched, spoken) in {"German": self._german(), "Mandarin": self._mandarin()}.items():
            haystack, texts = self._haystack(searched, lambda _: ()), [(row.text or "").lower() for row in searched]
            for kind in (phones, cepstra):
                rankings = []
                for text, samples in spoken.items():
                    sought = example(text, samples) if kind is phones else Example(text, cepstra(samples))
                    clips = dict.fromkeys(clip for clip, _ in haystack.search([sought], kind, self._ranking(kind)))
                    rankings.append(([text in texts[clip] for clip in clips], sum(text in one for one in texts)))
                rows.append([name, len(spoken), kind.__name__, *ranking_figures(rankings)])
        return self._rankings_table(rows)

    def _german(self) -> tuple[list[Row], dict[str, Floats]]:
        """eSpeak's long words, in a real reader's sentences."""
        rows = self.material.rows("kerstin-de")
        words = sorted({word for row in rows for word in (row.text or "").lower().split() if word.isalpha()})
        chosen = [word for word in words if len(word) >= 8][::12]
        said = [synthesised(self.work / "voice.wav", "espeak-ng", "-v", "de", word, "-w") for word in chosen]
        return rows, {word: np.trim_zeros(samples) for word, samples in zip(chosen, said, strict=True)}

    def _mandarin(self) -> tuple[list[Row], dict[str, Floats]]:
        """Three characters of one speaker, as `align` times them, in the sentences of the other."""
        rows = self.material.rows("aishell-train")
        first, searched = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        heard, spoken = " ".join(row.text or "" for row in searched), {}
        for row in first:
            text = row.text or ""
            terms = [text[n : n + 3] for n in range(len(text) - 2)]
            terms = [term for term in terms if heard.count(term) >= 2]
            if terms and not spoken.keys() & terms and re.fullmatch("[一-鿿]+", text):
                words = wordclock.align(row.audio, text, language="zh").words[text.index(terms[0]) :][:3]
                if all(word.heard for word in words):
                    spoken[terms[0]] = part(Recording(row.audio).read(), words[0].start, words[-1].end)
        return searched, spoken

    def codebook(self) -> str:
        """Half of the speakers give their words as examples. The others' words that are among them are counted."""
        clips, rows = self.libri.clips, []
        givers = sorted({clip.speaker for clip in clips})[::2]
        terms = [term for term in self.libri.terms(1) if term.end - term.start >= 0.3]
        given = [term for term in terms if clips[term.clip].speaker in givers]
        examples = [one for term in given if (one := self.libri.example(term, phones))]
        labels = {one.label for one in examples}
        sought = [term for term in terms if clips[term.clip].speaker not in givers and term.text in labels]
        for size in (None, 1024, 256, 64):
            start = time.process_time()
            found = self.libri.search(examples, phones, Search(codebook=size), givers)
            seconds = time.process_time() - start
            right = sum(any(m.label == term.text and is_hit(n, m, [term]) for n, m in found) for term in sought)
            rows.append([size or "none", len(examples), f"{seconds:.1f}", f"{right} of {len(sought)}"])
        return table(["Codes", "Examples", "CPU seconds of search", "Words labelled right"], rows)

    @cached_property
    def libri(self) -> Haystack:
        def aligned(row: Row) -> list[Word]:
            return [word for word in wordclock.align(row.audio, row.text or "", language="en").words if word.heard]

        return self._haystack(self.material.rows("librispeech-other-dev"), aligned)

    @staticmethod
    def _haystack(rows: Sequence[Row], words: Callable[[Row], Sequence[Word]]) -> Haystack:
        return Haystack([Clip(row.speaker or "", Recording(row.audio).read(), words(row)) for row in rows])

    @staticmethod
    def _queries(haystack: Haystack, count: int, shortest: float) -> list[tuple[Term, list[Term]]]:
        """Up to two examples of each term of five letters or more, each with its places among the other speakers."""
        by_text, queries = defaultdict(list), []
        for term in haystack.terms(count):
            by_text[term.text].append(term)
        for text, terms in by_text.items():
            for term in [term for term in terms if term.end - term.start >= shortest and len(text) >= 5][:2]:
                own = haystack.clips[term.clip].speaker
                if places := [other for other in terms if haystack.clips[other.clip].speaker != own]:
                    queries.append((term, places))
        return queries

    @staticmethod
    def _ranking(kind: Kind) -> Search:
        """MFCCs score lower, so they are not held to the default."""
        return Search(top=30, min_score=MIN_SCORE if kind is phones else 0.2)

    @staticmethod
    def _rankings_table(rows: Sequence[Sequence[object]]) -> str:
        return table(
            ["Speech", "Queries", "Features", "First is right, %", "Precision at N, %", "Recall in 10, %"], rows
        )


if __name__ == "__main__":
    print_tables(Bench, ("transfer", "hour", "find", "languages", "codebook"), Path("runs/matching"))
