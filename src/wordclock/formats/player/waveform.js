// Two pictures of the sound: a close view with the words' boundaries, and a strip of the whole.

const NARROWEST = 0.5; // Seconds across the close view.
const WIDEST = 120;
const PIXELS_PER_SECOND = 210; // At first.
const RULER = 20; // Heights, in pixels.
const LANE = 26;
const PHONES = 18;
const TICKS = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60]; // Seconds.
const TICK_ROOM = 80; // Pixels.
const DRAG = 4; // Pixels that a pointer moves before a click becomes a drag.

/** The loudness of the sound over time, from bytes on a decibel scale. */
class Peaks {
  constructor(bytes, rate, stepsPerDecibel) {
    this.bytes = bytes;
    this.rate = rate;
    this.duration = bytes.length / rate;
    const loudest = bytes.reduce((a, b) => Math.max(a, b), 1);
    // The power of 0.6 lifts quiet sounds, such as the consonants at which words meet.
    const height = (byte) => (byte ? 10 ** ((0.6 * (byte - loudest)) / stepsPerDecibel / 20) : 0);
    this.heights = Array.from({ length: 256 }, (_, byte) => height(byte));
  }

  /** From 0 to 1, for the loudest moment from `start` to `end`. */
  height(start, end) {
    const first = Math.floor(start * this.rate);
    const stop = Math.max(first + 1, Math.floor(end * this.rate));
    let top = 0;
    for (let i = first; i < stop; i++) if (this.bytes[i] > top) top = this.bytes[i];
    return this.heights[top];
  }
}

/** A canvas that shows `span` seconds from `start`, in the page's colours. */
class Strip {
  start = 0;

  constructor(canvas, timeline, peaks) {
    Object.assign(this, { canvas, timeline, peaks, pen: canvas.getContext("2d") });
  }

  /** Take up the size and colours that the style sheet gives now. */
  measure() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.style = getComputedStyle(this.canvas);
    this.colours = {};
  }

  colour(name) {
    return (this.colours[name] ??= this.style.getPropertyValue(`--${name}`));
  }

  x(time) {
    return ((time - this.start) / this.span) * this.width;
  }

  timeOf(event) {
    return this.start + ((event.clientX - this.canvas.getBoundingClientRect().left) / this.width) * this.span;
  }

  fill(colour, x, y, width, height, alpha = 1) {
    Object.assign(this.pen, { fillStyle: this.colour(colour), globalAlpha: alpha });
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  /** Columns keep to a grid of time, so that the outline does not shimmer as it moves. */
  drawSound(top, height) {
    const step = this.span / this.width;
    const [upper, lower] = [[], []];
    for (let column = Math.floor(this.start / step); column * step <= this.start + this.span; column++) {
      const reach = Math.max(0.5, (this.peaks.height(column * step, (column + 1) * step) * height) / 2);
      upper.push([this.x((column + 0.5) * step), top + height / 2 - reach]);
      lower.push([this.x((column + 0.5) * step), top + height / 2 + reach]);
    }
    this.pen.beginPath();
    for (const [x, y] of upper.concat(lower.reverse())) this.pen.lineTo(x, y);
    this.pen.fillStyle = this.colour("wave");
    this.pen.fill();
  }

  drawUntranscribed(top, height) {
    const { pen } = this;
    for (const span of this.timeline.untranscribed) {
      const [left, right] = [this.x(span.start), this.x(span.end)];
      if (right < 0 || left > this.width) continue;
      pen.save();
      pen.beginPath();
      pen.rect(left, top, Math.max(right - left, 1), height);
      pen.clip();
      pen.beginPath();
      for (let x = (left < 0 ? left % 8 : left) - height; x < Math.min(right, this.width); x += 8) {
        pen.moveTo(x, top + height);
        pen.lineTo(x + height, top);
      }
      pen.strokeStyle = this.colour("hatch");
      pen.stroke();
      pen.restore();
    }
  }

  /** A triangle for a doubtful word, and a cross for one that was not heard. */
  drawMark(word, top) {
    const { pen } = this;
    const x = this.x((word.start + word.end) / 2);
    pen.beginPath();
    pen.fillStyle = pen.strokeStyle = this.colour(word.kind);
    if (word.kind === "doubtful") {
      for (const [dx, dy] of [[-4, 0], [4, 0], [0, 7]]) pen.lineTo(x + dx, top + dy);
      pen.fill();
      return;
    }
    for (const side of [-3, 3]) {
      pen.moveTo(x - side, top + 1);
      pen.lineTo(x + side, top + 7);
    }
    pen.lineWidth = 1.75;
    pen.stroke();
    pen.lineWidth = 1;
  }
}

class Detail extends Strip {
  /** `actions` has `seek(time)`, `choose(word)` and `redraw()`. */
  constructor(canvas, timeline, peaks, actions) {
    super(canvas, timeline, peaks);
    this.actions = actions;
    this.laneHeight = LANE + (timeline.words.some((word) => word.phones) ? PHONES : 0);
    canvas.style.setProperty("--lanes", `${timeline.lanes.length * this.laneHeight}px`);
    this.#setSpan(canvas.clientWidth / PIXELS_PER_SECOND);
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  get #floor() {
    return this.height - this.timeline.lanes.length * this.laneHeight;
  }

  #setSpan(span) {
    this.span = Math.max(NARROWEST, Math.min(span, WIDEST, this.timeline.duration));
  }

  #moveTo(start) {
    this.start = Math.max(0, Math.min(start, this.timeline.duration - this.span));
  }

  /** Make the view `factor` times as long, with `time` staying where it is. */
  zoom(factor, time) {
    const share = Math.max(0, Math.min((time - this.start) / this.span, 1));
    const fixed = this.start + share * this.span;
    this.#setSpan(this.span * factor);
    this.#moveTo(fixed - share * this.span);
    this.actions.redraw();
  }

  /** Turn the page if `time` is off it, or nearly. */
  reveal(time) {
    if (this.held) return;
    if (time < this.start || time > this.start + 0.92 * this.span) this.#moveTo(time - 0.15 * this.span);
  }

  #wheel(event) {
    event.preventDefault();
    if (Math.abs(event.deltaY) > Math.abs(event.deltaX)) {
      this.zoom(Math.exp(Math.max(-50, Math.min(event.deltaY, 50)) / 200), this.timeOf(event));
    } else {
      this.#moveTo(this.start + (event.deltaX / this.width) * this.span);
      this.actions.redraw();
    }
  }

  #press(down) {
    const { canvas, start } = this;
    let dragged = false;
    this.held = true;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (move) => {
      dragged ||= Math.abs(move.clientX - down.clientX) > DRAG;
      if (dragged) this.#moveTo(start - ((move.clientX - down.clientX) / this.width) * this.span);
      this.actions.redraw();
    };
    canvas.onpointerup = () => dragged || this.#click(down);
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = canvas.onpointerup = null;
      this.held = false;
    };
  }

  #click(event) {
    const time = this.timeOf(event);
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const [word] = within(this.timeline.lanes[Math.floor((y - this.#floor) / this.laneHeight)] ?? [], time, time);
    if (word) this.actions.choose(word);
    else this.actions.seek(time);
  }

  draw(time, current) {
    const [floor, end] = [this.#floor, this.start + this.span];
    this.pen.clearRect(0, 0, this.width, this.height);
    this.drawUntranscribed(RULER, this.height - RULER);
    for (const word of current) {
      const left = this.x(word.start);
      this.fill(`voice-${word.voice}`, left, RULER, this.x(word.end) - left, floor - RULER, 0.14);
    }
    this.drawSound(RULER + 10, floor - RULER - 14);
    this.timeline.lanes.forEach((lane, row) => {
      const top = floor + row * this.laneHeight;
      for (const word of within(lane, this.start, end)) this.#drawWord(word, top, current.includes(word));
    });
    for (const word of this.timeline.doubts) {
      if (word.end >= this.start && word.start <= end) this.drawMark(word, RULER + 1);
    }
    this.#drawRuler();
    this.fill("ink", this.x(time) - 0.75, RULER - 4, 1.5, floor - RULER + 4);
  }

  #drawWord(word, top, current) {
    const [left, right] = [this.x(word.start), this.x(word.end)];
    const colour = word.kind || `voice-${word.voice}`;
    if (right - left > 4) {
      for (const x of [left, right]) this.fill("edge", Math.round(x) - 0.5, RULER, 1, this.#floor - RULER);
    }
    this.fill(colour, left + 0.5, top + 1, Math.max(right - left - 1, 0.5), LANE - 3, current ? 1 : 0.2);
    this.#label(word.label, word, top + LANE / 2, current ? "paper" : "ink", 13);
    for (const phone of word.phones ?? []) {
      this.fill("edge", this.x(phone.start), top + LANE, 1, PHONES - 3);
      this.#label(phone.phone, phone, top + LANE + PHONES / 2 - 1, "faint", 10);
    }
  }

  /** The text in the visible part of a span, narrowed a little to fit, or else not at all. */
  #label(text, span, y, colour, size) {
    const [left, right] = [Math.max(this.x(span.start), 0), Math.min(this.x(span.end), this.width)];
    const room = right - left - 3;
    if (room < 3) return;
    this.#font(size, colour, "center");
    if (this.pen.measureText(text).width * 0.7 <= room) this.pen.fillText(text, (left + right) / 2, y, room);
  }

  #font(size, colour, textAlign) {
    const font = `${size}px ${this.style.fontFamily}`;
    Object.assign(this.pen, { font, textAlign, textBaseline: "middle", fillStyle: this.colour(colour) });
  }

  #drawRuler() {
    const step = TICKS.find((seconds) => (seconds / this.span) * this.width >= TICK_ROOM) ?? TICKS.at(-1);
    for (let tick = Math.floor(this.start / step); tick * step < this.start + this.span; tick++) {
      const x = this.x(tick * step);
      this.fill("edge", x, 5, 1, RULER - 9);
      this.#font(11, "faint", "left");
      this.pen.fillText(clock(tick * step, step < 0.1 ? 2 : step < 1 ? 1 : 0), x + 5, RULER / 2 + 1);
    }
  }
}

class Overview extends Strip {
  constructor(canvas, timeline, peaks, actions) {
    super(canvas, timeline, peaks);
    this.span = timeline.duration;
    canvas.setAttribute("aria-valuemax", Math.floor(this.span));
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      actions.seek(this.timeOf(event));
    });
    canvas.addEventListener("pointermove", (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) actions.seek(this.timeOf(event));
    });
  }

  /** What does not move is drawn once and kept. */
  measure() {
    super.measure();
    this.drawUntranscribed(0, this.height);
    this.drawSound(9, this.height - 11);
    for (const word of this.timeline.doubts) this.drawMark(word, 0);
    this.backdrop = Object.assign(document.createElement("canvas"), {
      width: this.canvas.width || 1,
      height: this.canvas.height || 1,
    });
    if (this.width) this.backdrop.getContext("2d").drawImage(this.canvas, 0, 0);
  }

  draw(time, view) {
    this.pen.clearRect(0, 0, this.width, this.height);
    this.pen.drawImage(this.backdrop, 0, 0, this.width, this.height);
    this.fill("voice-0", this.x(view.start), 0, this.x(view.span), this.height, 0.14);
    this.fill("ink", this.x(time) - 0.75, 0, 1.5, this.height);
    this.canvas.setAttribute("aria-valuenow", Math.floor(time));
    this.canvas.setAttribute("aria-valuetext", clock(time));
  }
}
