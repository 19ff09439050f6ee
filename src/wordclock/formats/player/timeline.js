// A JSON result, arranged for looking things up by time.

const DOUBT = 0.5; // A word with a lower probability is doubtful.
const SLACK = 0.0005; // Seconds. After a seek, a browser may report a time just short of the one that was asked for.
const VOICE_COLOURS = 6;

/** The number of leading items that pass `test`, in a list where none passes after one has failed. */
function countLeading(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The spans that reach into the time from `start` to `end`. They must be in order and apart. */
function within(spans, start, end) {
  return spans.slice(
    countLeading(spans, (span) => span.end <= start),
    countLeading(spans, (span) => span.start <= end),
  );
}

function clock(seconds, digits = 0) {
  const ticks = Math.floor((seconds + SLACK) * 10 ** digits);
  const whole = Math.floor(ticks / 10 ** digits);
  const pad = (number, width = 2) => String(number).padStart(width, "0");
  const minutes = Math.floor(whole / 60);
  const front = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`;
  return `${front}:${pad(whole % 60)}${digits ? `.${pad(ticks % 10 ** digits, digits)}` : ""}`;
}

class Timeline {
  constructor(result, duration) {
    this.language = result.language;
    this.duration = duration;
    this.untranscribed = result.untranscribed;
    this.speakers = [...new Set(result.segments.map((segment) => segment.speaker))];
    this.words = []; // In the order of the text.
    this.segments = result.segments.map((segment) => ({
      ...segment,
      words: segment.words.map((word) => this.#add(word, segment.speaker)),
    }));
    this.heard = this.words.filter((word) => word.kind !== "unheard").sort((a, b) => a.start - b.start);
    this.lanes = this.#lanes();
    // A run of unheard words has one time, so it is one stop.
    const repeats = (word) => word.kind === "unheard" && this.words[word.index - 1]?.kind === "unheard";
    this.doubts = this.words.filter((word) => word.kind && !repeats(word)).sort((a, b) => a.start - b.start);
  }

  #add(word, speaker) {
    const kind = word.heard === false ? "unheard" : word.probability < DOUBT ? "doubtful" : "";
    const voice = this.speakers.indexOf(speaker) % VOICE_COLOURS;
    this.words.push({ ...word, kind, speaker, voice, label: word.word.trim(), index: this.words.length });
    return this.words.at(-1);
  }

  /** Rows of heard words that do not overlap: one for each speaker if any talk at once, and otherwise one. */
  #lanes() {
    const atOnce = this.heard.some((word, i) => i && word.start < this.heard[i - 1].end);
    if (!atOnce) return [this.heard];
    return this.speakers.map((speaker) => this.heard.filter((word) => word.speaker === speaker));
  }

  /** The words that are being spoken at `time`. */
  at(time) {
    return this.lanes.flatMap((lane) => within(lane, time + SLACK, time + SLACK));
  }

  /** The heard word that began last, or before all of them the first. */
  latest(time) {
    return this.heard[Math.max(0, countLeading(this.heard, (word) => word.start <= time + SLACK) - 1)];
  }

  /** The doubtful or unheard word that is one `step` (1 or -1) from `word` if that is one too, or else from `time`. */
  doubtFrom(word, time, step) {
    const own = this.doubts.indexOf(word);
    const earlier = countLeading(this.doubts, (doubt) => doubt.start < time - SLACK);
    const index = own >= 0 ? own + step : earlier + Math.min(step, 0);
    return this.doubts.at(index % this.doubts.length);
  }
}
