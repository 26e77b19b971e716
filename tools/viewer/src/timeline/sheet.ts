import type { Painter, Rect } from "../paint/painter";
import type { Palette } from "../paint/palette";
import type { Session } from "../session";
import { lastAtMost } from "../trace/groups";
import type { Trace } from "../trace/trace";
import type { Axis } from "./axis";
import type { Lane } from "./lanes";

export const rulerHeight = 26;
export const gutterWidth = 132;
const rightMargin = 16;

/** The geometry of one drawing of the timeline. */
export class Sheet {
  readonly trace: Trace;
  readonly axis: Axis;
  readonly view: Session["view"];
  readonly left = gutterWidth;
  readonly right: number;
  readonly pixelsPerUnit: number;

  constructor(
    session: Session,
    readonly painter: Painter,
    readonly palette: Palette,
    readonly width: number,
    readonly height: number,
    private readonly scrolled: number,
  ) {
    ({ trace: this.trace, axis: this.axis, view: this.view } = session);
    this.right = Math.max(width - rightMargin, this.left + 1);
    this.pixelsPerUnit = (this.right - this.left) / (this.view.end - this.view.start);
  }

  x(position: number): number {
    return this.left + (position - this.view.start) * this.pixelsPerUnit;
  }

  xOfRow(row: number): number {
    return this.x(this.axis.at(row));
  }

  xOfTime(time: number): number {
    return this.x(this.axis.atTime(time));
  }

  position(x: number): number {
    return this.view.start + (x - this.left) / this.pixelsPerUnit;
  }

  /** The index of the last of `rows` that is at or to the left of `x`, or -1. */
  indexAt(rows: Uint32Array, x: number, from = 0): number {
    return lastAtMost(rows.length, (index) => this.axis.at(rows[index]), this.position(x), from);
  }

  rectOf(lane: Lane): Rect {
    return {
      x: this.left,
      y: rulerHeight + 3 + lane.top - this.scrolled,
      width: this.right - this.left,
      height: lane.height,
    };
  }

  /** The part of a lane between two x's, `thickness` high, and at least a pixel wide. */
  bar(lane: Rect, from: number, to: number, thickness: number): Rect {
    const x = Math.max(from, this.left);
    return {
      x,
      y: lane.y + (lane.height - thickness) / 2,
      width: Math.max(1, Math.min(to, this.right) - x),
      height: thickness,
    };
  }

  /** Labels lie above the canvas, so one that has scrolled under the ruler must be left out. */
  canLabel(rect: Rect): boolean {
    return rect.y + rect.height / 2 > rulerHeight + 5;
  }
}
