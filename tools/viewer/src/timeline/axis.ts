import type { Trace } from "../trace/trace";

/**
 * Places rows along the timeline: by their time, or evenly. A program's events come in bursts of
 * nanoseconds between pauses of milliseconds, so only the even axis shows a whole scene at once.
 */
export class Axis {
  readonly end: number;
  readonly narrowest: number;

  constructor(
    private readonly trace: Trace,
    readonly bySteps: boolean,
  ) {
    this.end = Math.max(1, bySteps ? trace.end - trace.start + 1 : trace.data.duration);
    this.narrowest = bySteps ? 8 : 50;
  }

  at(row: number): number {
    return this.bySteps ? Math.max(0, row - this.trace.start) : this.trace.timeOf(row);
  }

  /** The last row at or before a position. */
  rowAt(position: number): number {
    const { trace } = this;
    if (!this.bySteps) return trace.rowAt(position);
    return Math.min(trace.start + Math.max(0, Math.floor(position)), trace.end);
  }

  atTime(time: number): number {
    if (!this.bySteps) return time;
    const { trace } = this;
    const row = trace.rowAt(time);
    const since = trace.timeOf(row);
    const until = row < trace.end ? trace.time[row + 1] : trace.data.duration;
    return this.at(row) + (until > since ? (time - since) / (until - since) : 0);
  }
}
