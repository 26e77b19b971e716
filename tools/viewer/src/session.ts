// What the person is looking at. Views read this, and draw again when what they read has changed.
import { Axis } from "./timeline/axis";
import { listingOrder, search } from "./trace/queries";
import type { Trace } from "./trace/trace";

/** In steps a second. */
export const speeds = [0.5, 1, 2, 4, 10, 30, 100, 1000, 10_000, 100_000, 1_000_000];

/** Up to this many steps a trace is a scene to follow, rather than a recording to survey. */
const sceneSteps = 400;
const longestGlide = 650;

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

export class Session {
  /** The last row that has happened, and a time from that row's until the next's. */
  row: number;
  time = 0;
  /** The row that the cursor came from by playing or stepping; otherwise `row`. */
  cameFrom: number;
  /** How far the stage is through its move from there, from 0 to 1. */
  glide = 1;
  playing = false;
  speed: number;
  fps: number;
  selected = 0;
  /** The goroutines that match the search, in the order in which they are listed. */
  matches: Uint32Array;
  axis: Axis;
  /** The part of the axis that the timeline shows. */
  view: { start: number; end: number };

  private readonly order: Uint32Array;
  private readonly views: (() => void)[] = [];
  private readonly stillness = matchMedia("(prefers-reduced-motion: reduce)");
  private frameRequested = false;
  private lastFrame = 0;
  private nextFrame = 0;
  private glideStart = 0;
  private stepsOwed = 0;

  constructor(readonly trace: Trace) {
    const steps = trace.end - trace.start;
    this.row = this.cameFrom = trace.start;
    this.fps = trace.data.fps;
    this.speed = steps <= sceneSteps ? 1 : (speeds.find((speed) => steps / speed <= 120) ?? 1e6);
    this.matches = this.order = listingOrder(trace);
    this.axis = new Axis(trace, steps <= sceneSteps);
    this.view = { start: 0, end: this.axis.end };
  }

  addView(draw: () => void): void {
    this.views.push(draw);
    this.redraw();
  }

  redraw(): void {
    if (this.frameRequested) return;
    this.frameRequested = true;
    requestAnimationFrame(() => this.frame(performance.now()));
  }

  private frame(now: number): void {
    this.frameRequested = false;
    const moving = this.playing || this.glide < 1;
    // A display's frames come a little early or late; 2 ms of grace keeps ours in step with them.
    if (moving && now < this.nextFrame - 2) {
      this.redraw();
      return;
    }
    this.nextFrame = Math.max(this.nextFrame + 1000 / this.fps, now);
    if (!moving) this.nextFrame = now;
    if (this.playing) this.advance(now);
    this.lastFrame = now;
    if (this.glide < 1) {
      const length = this.playing ? Math.min(longestGlide, 750 / this.speed) : longestGlide * 0.6;
      this.glide = clamp((now - this.glideStart) / length, 0, 1);
    }
    for (const draw of this.views) draw();
    if (this.playing || this.glide < 1) this.redraw();
  }

  private advance(now: number): void {
    // A hidden tab gets no frames, and should not make up for them afterwards.
    const elapsed = Math.min(now - this.lastFrame, 1000 + 1000 / this.fps);
    this.stepsOwed += (elapsed / 1000) * this.speed;
    const steps = Math.floor(this.stepsOwed);
    this.stepsOwed -= steps;
    if (steps > 0) this.moveTo(this.row + steps);
    if (this.row === this.trace.end) this.playing = false;
  }

  private moveTo(row: number): void {
    this.cameFrom = this.row;
    this.row = clamp(row, this.trace.start, this.trace.end);
    this.time = this.trace.timeOf(this.row);
    const isHurried = this.playing && this.speed * 3 > this.fps;
    this.glide =
      Math.abs(this.row - this.cameFrom) === 1 && !isHurried && !this.stillness.matches ? 0 : 1;
    this.glideStart = performance.now();
    const { start, end } = this.view;
    if (this.cursor < start || this.cursor > end) {
      const newStart = this.cursor - (end - start) * (this.playing ? 0.1 : 0.5);
      this.show(newStart, newStart + end - start);
    }
    this.redraw();
  }

  /** The cursor's position on the axis. */
  get cursor(): number {
    return this.axis.bySteps ? this.axis.at(this.row) : this.time;
  }

  step(steps: number): void {
    this.playing = false;
    this.moveTo(this.row + steps);
  }

  jump(row: number): void {
    this.step(row - this.row);
    this.cameFrom = this.row;
    this.glide = 1;
  }

  scrub(position: number): void {
    position = clamp(position, this.view.start, this.view.end);
    const { view } = this;
    this.jump(this.axis.rowAt(this.axis.bySteps ? Math.round(position) : position));
    if (!this.axis.bySteps) this.time = Math.round(position);
    this.view = view;
  }

  togglePlay(): void {
    const wasPlaying = this.playing;
    if (!wasPlaying && this.row === this.trace.end) this.jump(this.trace.start);
    this.playing = !wasPlaying;
    this.stepsOwed = 1;
    this.lastFrame = performance.now();
    this.redraw();
  }

  setPace(speed: number, fps: number): void {
    this.speed = speed;
    this.fps = fps;
    this.nextFrame = 0;
    this.redraw();
  }

  select(goroutine: number): void {
    this.selected = goroutine;
    this.redraw();
  }

  search(query: string): void {
    this.matches = search(this.trace, this.order, query);
    this.redraw();
  }

  show(start: number, end: number): void {
    const width = Math.min(Math.max(end - start, this.axis.narrowest), this.axis.end);
    start = clamp((start + end - width) / 2, 0, this.axis.end - width);
    this.view = { start, end: start + width };
    this.redraw();
  }

  /** Shows a stretch of time with a margin, and puts the cursor at its start. */
  showSpell(start: number, end: number, row = this.trace.rowAt(start)): void {
    this.jump(row);
    this.time = Math.max(this.time, start);
    const [from, to] = [this.axis.atTime(start), this.axis.atTime(end)];
    this.show(from - (to - from) / 4, to + (to - from) / 4);
  }

  zoom(factor: number, around = clamp(this.cursor, this.view.start, this.view.end)): void {
    const { start, end } = this.view;
    factor = Math.min(factor, Math.max(1, (end - start) / this.axis.narrowest));
    this.show(around - (around - start) / factor, around + (end - around) / factor);
  }

  pan(widths: number): void {
    const { start, end } = this.view;
    this.show(start + (end - start) * widths, end + (end - start) * widths);
  }

  setAxis(bySteps: boolean): void {
    const old = this.axis;
    const { start, end } = this.view;
    this.axis = new Axis(this.trace, bySteps);
    this.show(
      start > 0 ? this.axis.at(old.rowAt(start)) : 0,
      end < old.end ? this.axis.at(Math.min(old.rowAt(end) + 1, this.trace.end)) : this.axis.end,
    );
  }
}
