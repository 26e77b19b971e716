// Draws the inside of a lane. Where spans are too thin to see, a column shows their shares instead,
// so the cost follows the width of the timeline and not the number of events.
import { count } from "../format";
import { inset, type Rect } from "../paint/painter";
import { inkOn, mix, type Colour } from "../paint/palette";
import { lastAtMost } from "../trace/groups";
import { State } from "../trace/page-data";
import type { LaneOf } from "./lanes";
import type { Sheet } from "./sheet";

const columnWidth = 4;
const samplesPerColumn = 32;
const narrowestLabel = 24;
/** Narrower spans have no outline, and on a busy lane are part of a column. */
const narrowestBox = 10;

interface Strip {
  rect: Rect;
  /** Each begins a span that lasts until the next. */
  rows: Uint32Array;
  stateOf: (row: number) => number;
  labelOf: (row: number) => string;
}

function isLegible(text: string, rect: Rect): boolean {
  return rect.width >= Math.min(56, text.length * 7 + 7);
}

function thickness(lane: Rect): number {
  return Math.min(Math.max(lane.height - 6, 14), 20);
}

function colourOf({ trace, palette }: Sheet, state: number, row: number): Colour {
  const colour = palette.reasons[trace.cause[row]];
  return state === State.running ? colour : mix(palette.card, colour, 0.3);
}

function drawSpan(sheet: Sheet, strip: Strip, row: number, from: number, to: number): void {
  const { painter, palette, trace } = sheet;
  const state = strip.stateOf(row);
  if (state === State.unknown || state === State.ended) return;
  const full = thickness(strip.rect);
  const rect = sheet.bar(strip.rect, from, to - (to - from > narrowestBox ? 1 : 0), full);
  const text = rect.width >= narrowestLabel && sheet.canLabel(rect) ? strip.labelOf(row) : "";
  if (state === State.waiting) {
    const room = text.length * 6.6 + 10;
    const hasText = text !== "" && rect.width > room + 8;
    if (hasText) painter.text(text, { ...rect, width: room }, { look: "span muted" });
    painter.box(sheet.bar(strip.rect, rect.x + (hasText ? room : 0), to, 2), 0, palette.faint);
    return;
  }
  const fill = colourOf(sheet, state, row);
  const edge = palette.strokes[trace.cause[row]];
  const isQueued = state === State.runnable || state === State.suspended;
  const box = isQueued ? inset(rect, 0, 4) : rect;
  if (rect.width < narrowestBox)
    painter.box(box, 0, state === State.running ? fill : mix(fill, edge, 0.2));
  else painter.box(box, 3, fill, edge);
  if (!isQueued && isLegible(text, rect))
    painter.text(text, rect, {
      look: "span",
      colour: state === State.running ? inkOn(fill) : palette.ink,
    });
}

function drawColumn(
  sheet: Sheet,
  strip: Strip,
  first: number,
  last: number,
  from: number,
  to: number,
): void {
  const { rows, rect } = strip;
  const nearby = rows.subarray(first, last + 1);
  // Keyed so that running sorts first, and lies lowest.
  const shares = new Map<number, number>();
  const add = (row: number, share: number) => {
    const state = strip.stateOf(row);
    if (state === State.unknown || state === State.ended || state === State.waiting) return;
    const key = (state === State.running ? 0 : 2 ** 24) + colourOf(sheet, state, row);
    shares.set(key, (shares.get(key) ?? 0) + share);
  };
  if (nearby.length <= samplesPerColumn) {
    nearby.forEach((row, index) => {
      const end = index + 1 < nearby.length ? sheet.xOfRow(nearby[index + 1]) : to;
      add(row, Math.max(0, end - Math.max(from, sheet.xOfRow(row))) / (to - from));
    });
  } else {
    for (let sample = 0.5; sample < samplesPerColumn; sample++) {
      add(
        nearby[
          Math.max(0, sheet.indexAt(nearby, from + ((to - from) * sample) / samplesPerColumn))
        ],
        1 / samplesPerColumn,
      );
    }
    // Something did happen here, even if no sample met it.
    if (!shares.size) for (const row of nearby.subarray(1, 4)) add(row, 0);
  }

  const full = thickness(rect);
  let total = 0;
  for (const share of shares.values()) total += share;
  const height = Math.max(2, total * full);
  let y = rect.y + (rect.height + full) / 2;
  for (const [key, share] of [...shares].sort(([one], [other]) => one - other)) {
    const part = total ? (height * share) / total : height / shares.size;
    y -= part;
    sheet.painter.box({ x: from, y, width: to - from, height: part }, 0, key % 2 ** 24);
  }
}

function drawStrip(sheet: Sheet, strip: Strip): void {
  const { rows } = strip;
  let index = Math.max(0, sheet.indexAt(rows, sheet.left - 1e-6));
  let drawnTo = sheet.left;
  const isBusy = sheet.indexAt(rows, sheet.right) - index > (sheet.right - sheet.left) / 2;
  while (index < rows.length) {
    const from = Math.max(drawnTo, sheet.xOfRow(rows[index]));
    if (from >= sheet.right) return;
    const columnEnd = Math.min(sheet.right, (Math.floor(from / columnWidth) + 1) * columnWidth);
    const last = sheet.indexAt(rows, columnEnd, index);
    const to = index + 1 < rows.length ? sheet.xOfRow(rows[index + 1]) : sheet.right;
    if (last - index >= 3 || (isBusy && to - from < 2 * narrowestBox)) {
      drawColumn(sheet, strip, index, last, Math.floor(from), columnEnd);
      [index, drawnTo] = [last, columnEnd];
    } else drawSpan(sheet, strip, rows[index++], from, to);
  }
}

export function drawProcessor(sheet: Sheet, lane: LaneOf<"processor">): void {
  const { trace } = sheet;
  drawStrip(sheet, {
    rect: sheet.rectOf(lane),
    rows: trace.processorRows.of(lane.processor),
    stateOf: (row) => (trace.runsOn(row, lane.processor) ? State.running : State.unknown),
    labelOf: (row) => trace.goroutineName(trace.rows.goroutine[row]),
  });
}

export function drawGoroutine(sheet: Sheet, lane: LaneOf<"goroutine">): void {
  const { rows, data, stateRows } = sheet.trace;
  drawStrip(sheet, {
    rect: sheet.rectOf(lane),
    rows: stateRows.of(lane.goroutine),
    stateOf: (row) => rows.state[row],
    labelOf: (row) => {
      if (rows.state[row] === State.waiting) return data.names.waits[rows.wait[row]];
      return rows.state[row] === State.running ? `P${rows.processor[row]}` : "no processor";
    },
  });
}

export function drawCount(sheet: Sheet, lane: LaneOf<"count">): void {
  const { axis, painter, palette } = sheet;
  const rect = inset(sheet.rectOf(lane), 0, 2);
  for (let x = sheet.left; x < sheet.right; x += 2) {
    const [first, last] = [axis.rowAt(sheet.position(x)), axis.rowAt(sheet.position(x + 2))];
    let most = 0;
    // An odd stride, so as not to keep step with a pair that takes turns.
    for (let row = Math.max(0, first); row <= last; row += ((last - first) >> 5) | 1)
      most = Math.max(most, lane.counts[row]);
    const height = most && Math.max(1, (rect.height * most) / lane.peak);
    painter.box({ x, y: rect.y + rect.height - height, width: 2, height }, 0, palette.faint);
  }
  if (sheet.canLabel(rect))
    painter.text(
      `≤ ${count(lane.peak)}`,
      { ...rect, x: 0, width: sheet.left - 6 },
      { look: "caption right" },
    );
}

/** The index in a lane of the last region that begins at or to the left of `x`, or -1. */
export function regionIndexAt(sheet: Sheet, { regions }: LaneOf<"regions">, x: number): number {
  const { start } = sheet.trace.data.regions;
  return lastAtMost(regions.length, (index) => sheet.xOfTime(start[regions[index]]), x);
}

export function drawRegions(sheet: Sheet, lane: LaneOf<"regions">): void {
  const { painter, palette, trace } = sheet;
  const { start, end, text } = trace.data.regions;
  for (
    let index = Math.max(0, regionIndexAt(sheet, lane, sheet.left));
    index < lane.regions.length;
  ) {
    const region = lane.regions[index];
    const [from, to] = [sheet.xOfTime(start[region]), sheet.xOfTime(end[region])];
    if (from > sheet.right) return;
    if (to >= sheet.left) {
      const rect = sheet.bar(sheet.rectOf(lane), from, to, lane.height - 3);
      if (rect.width < narrowestBox) painter.box(inset(rect, 0, 2), 0, palette.line);
      else painter.box(rect, 3, palette.well, mix(palette.line, palette.faint, 0.5));
      const name = trace.data.texts[text[region]];
      const next =
        index + 1 < lane.regions.length
          ? sheet.xOfTime(start[lane.regions[index + 1]])
          : sheet.right;
      const beside = { ...rect, x: to, width: Math.min(next, sheet.right) - to };
      if (sheet.canLabel(rect)) {
        if (isLegible(name, rect)) painter.text(name, rect, { look: "span region" });
        else if (beside.width > name.length * 7 + 30)
          painter.text(name, beside, { look: "span region muted" });
      }
    }
    index = Math.max(index + 1, regionIndexAt(sheet, lane, from + 1.5));
  }
}
