// Draws what lies across the lanes: the ruler, marks, lost events and wake-up arrows.
import { range, ticks, tickStep } from "d3-array";
import { moment, plural } from "../format";
import type { Point } from "../paint/painter";
import { mix } from "../paint/palette";
import { lastAtMost } from "../trace/groups";
import { Reason } from "../trace/page-data";
import { runAfter } from "../trace/queries";
import type { Lane } from "./lanes";
import { rulerHeight, type Sheet } from "./sheet";

const mostArrows = 120;

export function rulerTicks(sheet: Sheet): { x: number; text: string }[] {
  const { trace, axis, view } = sheet;
  const wanted = Math.max(2, (sheet.right - sheet.left) / 130);
  const offset = axis.bySteps ? 0 : trace.data.windowStart;
  const [start, end] = [view.start + offset, view.end + offset];
  const timeOf = (position: number) => trace.timeOf(axis.rowAt(position));
  const gaps = (positions: number[]) =>
    positions.slice(1).map((at, index) => timeOf(at) - timeOf(positions[index]));
  const positions = ticks(start, end, wanted).filter(Number.isInteger);
  const resolution = axis.bySteps
    ? Math.min(...gaps(positions), trace.data.duration / 100)
    : tickStep(start, end, wanted);
  return positions.map((position) => ({
    x: Math.round(sheet.x(position - offset)),
    text: position
      ? moment(axis.bySteps ? trace.data.windowStart + timeOf(position) : position, resolution)
      : "0",
  }));
}

export function drawLosses(sheet: Sheet): void {
  const { painter, palette, trace } = sheet;
  const whole = { x: 0, y: rulerHeight, width: 0, height: sheet.height - rulerHeight };
  const colour = palette.reasons[Reason.preempt];
  for (const { start, end } of trace.data.losses) {
    const [from, to] = [sheet.xOfTime(start), sheet.xOfTime(end)];
    if (to >= sheet.left && from <= sheet.right)
      painter.box(sheet.bar(whole, from, to, whole.height), 0, mix(palette.card, colour, 0.16));
  }
}

export function drawMarks(sheet: Sheet): void {
  const { painter, palette } = sheet;
  const { marks, texts } = sheet.trace.data;
  const xOf = (index: number) => sheet.xOfRow(marks[index].row);
  let index = lastAtMost(marks.length, xOf, sheet.left - 1) + 1;
  while (index < marks.length && xOf(index) <= sheet.right) {
    const x = Math.round(xOf(index));
    const next = lastAtMost(marks.length, xOf, x + 10, index) + 1;
    const tip = next - index > 1 ? plural(next - index, "mark") : texts[marks[index].text];
    painter.box({ x, y: rulerHeight, width: 1, height: sheet.height }, 0, palette.faint);
    painter.text(
      "◆",
      { x: x - 6, y: rulerHeight - 7, width: 13, height: 13 },
      { look: "flag", tip, data: { row: marks[index].row } },
    );
    index = next;
  }
}

export function drawRuler(sheet: Sheet): void {
  const { painter, palette, trace } = sheet;
  painter.box({ x: 0, y: 0, width: sheet.width, height: rulerHeight }, 0, palette.well);
  painter.box({ x: 0, y: rulerHeight - 1, width: sheet.width, height: 1 }, 0, palette.line);
  painter.text(
    sheet.axis.bySteps ? "Evenly by step" : "To scale",
    { x: 16, y: 3, width: sheet.left - 24, height: 18 },
    { look: "caption" },
  );
  for (const { x, text } of rulerTicks(sheet)) {
    painter.box({ x, y: 8, width: 1, height: rulerHeight - 9 }, 0, palette.faint);
    if (x + text.length * 6.5 < sheet.width - 4)
      painter.text(
        text,
        { x: x + 5, y: 3, width: Math.min(110, sheet.width - x - 5), height: 18 },
        { look: "caption tick" },
      );
  }
  for (const { start, end, count } of trace.data.losses) {
    const [from, to] = [sheet.xOfTime(start), sheet.xOfTime(end)];
    if (to < sheet.left || from > sheet.right) continue;
    const rect = sheet.bar({ x: 0, y: rulerHeight - 4, width: 0, height: 4 }, from, to, 4);
    painter.box(rect, 0, palette.reasons[Reason.preempt]);
    if (rect.width > 60)
      painter.text(
        `${plural(count, "event")} lost`,
        { ...rect, y: sheet.height - 20, height: 18 },
        { look: "caption centre strong" },
      );
  }
}

function wakesInView({ trace, axis, view }: Sheet): number[] {
  const [first, last] = [axis.rowAt(view.start), axis.rowAt(view.end)];
  if (last - first > 20 * mostArrows) return [];
  const wakes = range(first, last + 1).filter((row) => trace.isWake(row));
  return wakes.length > mostArrows ? [] : wakes;
}

/** Draws every wake-up in view if there are few, and those of `chain` boldly in any case. */
export function drawArrows(sheet: Sheet, lanes: Lane[], chain: number[]): void {
  const { trace, painter, palette } = sheet;
  const { actor, goroutine, source, processor, reason } = trace.rows;
  const byGoroutine = new Map<number, number>();
  const byProcessor = new Map<number, number>();
  for (const lane of lanes) {
    const y = sheet.rectOf(lane).y + lane.height / 2;
    if (lane.type === "goroutine") byGoroutine.set(lane.goroutine, y);
    if (lane.type === "processor") byProcessor.set(lane.processor, y);
  }
  const isInView = ({ x }: Point) => x >= sheet.left && x <= sheet.right;

  for (const row of new Set([...wakesInView(sheet), ...chain])) {
    const isBold = chain.includes(row);
    const colour = isBold ? palette.ink : mix(palette.muted, palette.card, chain.length ? 0.35 : 0);
    const draw = (from: Point, to: Point) => {
      if (!isInView(from) || !isInView(to)) return;
      if (!isBold && [from, to].some(({ y }) => y < rulerHeight || y > sheet.height)) return;
      painter.arrow([from, to], isBold ? 1.75 : 1, colour);
      painter.dot(from, isBold ? 3.5 : 2.5, colour);
    };
    const x = Math.round(sheet.xOfRow(row)) + 0.5;
    const [from, to] = [byGoroutine.get(actor[row]), byGoroutine.get(goroutine[row])];
    if (from !== undefined && to !== undefined && from !== to)
      draw({ x, y: from + Math.sign(to - from) * 7 }, { x, y: to - Math.sign(to - from) * 5 });
    else if (to !== undefined && !actor[row] && isInView({ x, y: to })) {
      painter.box(
        { x: x - 5, y: to - 5, width: 10, height: 10 },
        5,
        palette.reasons[reason[row]],
        colour,
        1.25,
      );
    }

    const run = runAfter(trace, row);
    const [here, there] = [
      byProcessor.get(source[row]),
      run < 0 ? undefined : byProcessor.get(processor[run]),
    ];
    if (here !== undefined && there !== undefined && here !== there) {
      const down = Math.sign(there - here);
      draw({ x, y: here + down * 7 }, { x: sheet.xOfRow(run), y: there - down * 5 });
    }
  }
}
