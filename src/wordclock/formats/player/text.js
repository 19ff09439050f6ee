// The transcript as text: a row for each segment, and one for each stretch of speech that has no text.

const ROWS_PER_BLOCK = 40; // A browser lays out only the blocks that are near the screen.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** A word's times, and how sure they are. */
function describe(word) {
  if (word.kind === "unheard") return "not heard";
  return `${clock(word.start, 3)} – ${clock(word.end, 3)} · probability ${word.probability.toFixed(2)}`;
}

class TextView {
  #wordOf = new Map();
  #elements = [];
  #lit = [];
  #stop; // The one word that the Tab key reaches.

  /** `actions` has `seek(time)`, `choose(word)` and `wander()`, which is called when the reader scrolls. */
  constructor(root, timeline, actions) {
    Object.assign(this, { root, timeline, actions });
    const rows = this.#rows();
    for (let i = 0; i < rows.length; i += ROWS_PER_BLOCK) {
      root.append(element("section", "block", ...rows.slice(i, i + ROWS_PER_BLOCK)));
    }
    if (!rows.length) root.append(element("p", "notice", "No words were found."));
    if (timeline.words.length) this.#setStop(timeline.words[0]);
    root.addEventListener("click", ({ target }) => {
      if (this.#wordOf.has(target) && getSelection().isCollapsed) actions.choose(this.#wordOf.get(target));
    });
    root.addEventListener("pointerover", ({ target }) => {
      if (this.#wordOf.has(target)) target.title = describe(this.#wordOf.get(target));
    });
    for (const type of ["wheel", "touchmove"]) root.addEventListener(type, actions.wander, { passive: true });
    root.addEventListener("pointerdown", (event) => {
      const onScrollBar = event.target === root && event.offsetX >= root.clientWidth;
      if (onScrollBar) actions.wander();
    });
  }

  #rows() {
    const { segments, untranscribed } = this.timeline;
    const rows = [];
    let speaker;
    for (const part of [...segments, ...untranscribed].sort((a, b) => a.start - b.start)) {
      rows.push(part.words ? this.#segmentRow(part, part.speaker !== speaker) : this.#gapRow(part));
      speaker = part.speaker;
    }
    return rows;
  }

  #row(start, className, ...children) {
    const time = element("time", "", clock(start));
    time.onclick = () => this.actions.seek(start);
    return element("div", `row ${className}`, time, Object.assign(element("div", "", ...children), { dir: "auto" }));
  }

  #gapRow({ start, end }) {
    const button = element("button", "untranscribed", `speech with no text · ${(end - start).toFixed(1)} s`);
    button.onclick = () => this.actions.seek(start);
    return this.#row(start, "gap", button);
  }

  #segmentRow(segment, opensTurn) {
    const line = Object.assign(element("p", ""), { lang: this.timeline.language });
    for (const word of segment.words) {
      const shown = element("span", `word ${word.kind}`, word.label);
      this.#wordOf.set(shown, word);
      this.#elements[word.index] = shown;
      line.append(word.word.match(/^\s*/)[0], shown);
    }
    const name = opensTurn && segment.speaker ? [element("bdi", "speaker", segment.speaker)] : [];
    return this.#row(segment.start, `voice-${segment.words[0].voice}${name.length ? " turn" : ""}`, ...name, line);
  }

  #setStop(word) {
    const [old, shown] = [this.#stop, this.#elements[word.index]];
    if (old === shown) return;
    this.#stop = shown;
    Object.assign(shown, { tabIndex: 0, role: "button" });
    if (document.activeElement === old) shown.focus({ preventScroll: true });
    for (const name of ["tabindex", "role"]) old?.removeAttribute(name);
  }

  /** Whether the keyboard is on a word, and that word's text runs from right to left. */
  get reversed() {
    return this.#stop === document.activeElement && getComputedStyle(this.#stop).direction === "rtl";
  }

  light(words) {
    const lit = words.map((word) => this.#elements[word.index]);
    for (const shown of this.#lit) if (!lit.includes(shown)) shown.removeAttribute("aria-current");
    for (const shown of lit) if (!this.#lit.includes(shown)) shown.setAttribute("aria-current", "true");
    this.#lit = lit;
  }

  focus(word) {
    this.#setStop(word);
    this.#stop.focus({ preventScroll: true });
  }

  /** Scroll to the word, unless it is well inside the view. */
  reveal(word) {
    this.#setStop(word);
    const [box, view] = [this.#stop.getBoundingClientRect(), this.root.getBoundingClientRect()];
    if (box.top >= view.top && box.bottom <= view.bottom - view.height / 8) return;
    this.root.scrollTop += box.top - view.top - view.height / 3;
  }
}
