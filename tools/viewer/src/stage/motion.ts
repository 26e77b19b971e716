// Draws what moves: the goroutines, the path of the latest step, and the flows of many steps.
import { count } from "../format";
import { centre, inset, type Point, type Rect } from "../paint/painter";
import { inkOn, mix, type Colour } from "../paint/palette";
import { Kind, Reason, State } from "../trace/page-data";
import { activity } from "../trace/sentence";
import { pillHeight, titleWidth } from "./layout";
import type { Bay } from "./plan";
import { whereIs, type Pill, type Scene } from "./scene";
import type { StageSet } from "./set";

const between = (from: number, to: number, share: number) => from + (to - from) * share;

/** A point on an arc that bends to its left, so that the ways there and back differ. */
function along(from: Point, to: Point, share: number): Point {
  const bend = 0.5 * share * (1 - share);
  return {
    x: between(from.x, to.x, share) + (to.y - from.y) * bend,
    y: between(from.y, to.y, share) - (to.x - from.x) * bend * 0.6,
  };
}

function travel(from: Rect, to: Rect, share: number, isDirect: boolean): Rect {
  const width = between(from.width, to.width, share);
  const { x, y } = isDirect
    ? {
        x: between(centre(from).x, centre(to).x, share),
        y: between(centre(from).y, centre(to).y, share),
      }
    : along(centre(from), centre(to), share);
  return { x: x - width / 2, y: y - pillHeight / 2, width, height: pillHeight };
}

/** The part of the arc that lies between two rectangles, as far as `share` of the way. */
function arc(from: Rect, to: Rect, share = 1): Point[] {
  const covers = (rect: Rect, { x, y }: Point) =>
    Math.abs(x - centre(rect).x) < rect.width / 2 + 3 &&
    Math.abs(y - centre(rect).y) < rect.height / 2 + 3;
  const [start, end] = [centre(from), centre(to)];
  const pieces = Math.ceil(Math.hypot(end.x - start.x, end.y - start.y) / 3) + 1;
  const points = Array.from({ length: Math.floor(pieces * share) + 1 }, (_, piece) =>
    along(start, end, piece / pieces),
  ).filter((point) => !covers(from, point) && !covers(to, point));
  return points.filter((_, index) => index === 0 || (points.length - 1 - index) % 3 === 0);
}

function drawPill(set: StageSet, pill: Pill, rect: Rect, isSelected: boolean, opacity = 1): void {
  const { trace, painter, palette } = set;
  const { row } = pill;
  const state = trace.rows.state[row];
  const reason = state === State.waiting ? undefined : trace.cause[row];
  const colour = reason === undefined ? palette.faint : palette.reasons[reason];
  const isSolid = state === State.running || state === State.detached;
  const fill = isSolid
    ? colour
    : reason === undefined
      ? palette.well
      : mix(palette.card, colour, 0.22);
  const fade = (full: Colour) => mix(palette.card, full, opacity);
  const shape = (box: Rect) =>
    painter.box(
      box,
      12,
      fade(fill),
      fade(reason === undefined ? colour : palette.strokes[reason]),
      1.5,
    );

  if (isSelected) painter.box(inset(rect, -3.5), 16, palette.card, palette.accent, 2);
  if (pill.count > 1) {
    for (const behind of [8, 4]) shape({ ...rect, width: rect.width - 8 + behind });
    rect = { ...rect, width: rect.width - 8 };
  }
  shape(rect);

  const goroutine = trace.rows.goroutine[row];
  const isTiny = rect.width < 56;
  const style = {
    look: isTiny ? "pill tiny" : "pill",
    colour: isSolid ? inkOn(fill) : palette.ink,
    opacity,
  };
  const data = { bay: pill.bay.name, count: pill.count, reason };
  if (pill.count === 1) {
    const name = trace.goroutineName(goroutine);
    const hasThread = pill.bay === set.plan.threads.bay && rect.width > name.length * 7 + 120;
    const text = hasThread ? `${name} · ${trace.threadName(trace.rows.thread[row])}` : name;
    painter.text(isTiny ? "1" : text, rect, {
      ...style,
      tip: `${name} ${activity(trace, row)}`,
      data: { ...data, goroutine, id: trace.data.goroutines.id[goroutine] },
    });
  } else {
    const { site } = pill;
    const text = `${count(pill.count)} ${site === undefined ? "goroutines" : `× ${trace.crowdName(site)}`}`;
    painter.text(rect.width < 100 ? count(pill.count) : text, rect, {
      ...style,
      tip: `${count(pill.count)} goroutines started at ${site === undefined ? "various sites" : trace.siteName(site)}. Click to select one.`,
      data: { ...data, goroutine },
    });
  }
}

/** Where the cause of a row is: a goroutine, the timers, the poller or a plain thread. */
function causeOf(set: StageSet, scene: Scene, row: number): Rect | undefined {
  const { trace, plan, layout } = set;
  const { kind, actor, goroutine, reason } = trace.rows;
  const isWake = kind[row] === Kind.state;
  const who = isWake ? actor[row] : goroutine[row];
  if (who) return whereIs(trace, plan, layout, scene, trace.stateRowAt(who, row));
  if (!isWake) return undefined;
  const card = trace.isByTimer(row)
    ? plan.timers
    : reason[row] === Reason.network
      ? plan.poller
      : plan.threads;
  const rect = layout.cards.get(card);
  return rect && { x: rect.x + 8, y: rect.y + 6, width: titleWidth(card), height: 16 };
}

/** A value goes between a goroutine and a buffer. */
function drawOperation(set: StageSet, scene: Scene, share: number): void {
  const { trace, plan, layout, painter, palette } = set;
  const { row } = scene;
  const kind = trace.rows.kind[row];
  const card = plan.cardOfChannel(trace.rows.channel[row]);
  const actor = causeOf(set, scene, row);
  if (!card || !actor) return;
  const { y, height, ...across } = layout.buffers[card.index];
  const buffer = { ...across, y: y - 16, height: height + 16 };
  const [from, to] = kind === Kind.receive ? [buffer, actor] : [actor, buffer];
  const reason = trace.reasonOf(row);
  const colour = reason === undefined ? palette.muted : palette.strokes[reason];
  painter.arrow(arc(from, to, share), 2, colour);
  if (kind === Kind.send || kind === Kind.receive) {
    const at = along(centre(from), centre(to), share < 1 ? share : 0.5);
    painter.box({ x: at.x - 9, y: at.y - 9, width: 18, height: 18 }, 5, colour, palette.card, 2);
  }
}

/** Draws the path of the goroutine that the scene's row moves, and returns the path's ends. */
function drawMove(set: StageSet, before: Scene, scene: Scene, share: number): [Rect?, Rect?] {
  const { trace, plan, layout, painter, palette } = set;
  const { row } = scene;
  const old = whereIs(trace, plan, layout, before, trace.previous[row]);
  const left = old && scene.vacated ? travel(old, scene.vacated, share, true) : old;
  const cause = trace.isWake(row) ? causeOf(set, scene, row) : undefined;
  const from = left ?? cause;
  const to = whereIs(trace, plan, layout, scene, row);
  const reason = trace.reasonOf(row);
  const colour = reason === undefined ? palette.muted : palette.strokes[reason];
  if (left && scene.vacated) painter.box(left, 12, palette.card, palette.line, 1.5);
  if (cause && left) for (const point of arc(cause, left)) painter.dot(point, 1.5, colour);
  if (from && to) painter.arrow(arc(from, to, share), 2, colour);
  return [from, to];
}

/** Draws `scene`, `share` of the way from `before`, which is the scene of a row next to it. */
export function drawGoroutines(
  set: StageSet,
  before: Scene,
  scene: Scene,
  share: number,
  selected: number,
  showsStep: boolean,
): void {
  const { trace, plan, layout, painter, palette } = set;
  const { row } = scene;
  const isForward = before.row <= row;
  const hasStep = showsStep && row > trace.start;
  const mover =
    hasStep && isForward && trace.rows.kind[row] === Kind.state ? trace.rows.goroutine[row] : 0;
  const home = selected
    ? whereIs(trace, plan, layout, scene, trace.stateRowAt(selected, row))
    : undefined;
  for (const pill of scene.crowds) drawPill(set, pill, pill.rect, pill.rect === home);
  for (const [goroutine, pill] of scene.singles) {
    if (goroutine === mover) continue;
    const old = before.singles.get(goroutine);
    drawPill(
      set,
      pill,
      travel(old?.rect ?? pill.rect, pill.rect, share, true),
      goroutine === selected,
      old ? 1 : share,
    );
  }

  const [from, to] = mover ? drawMove(set, before, scene, share) : [];
  if (hasStep && isForward && !mover) drawOperation(set, scene, share);

  const bay = plan.bayOf(row);
  if (to && bay && (share < 1 || scene.singles.has(mover))) {
    drawPill(
      set,
      { rect: to, bay, row, count: 1 },
      travel(from ?? to, to, share, false),
      mover === selected,
    );
  } else if (from && !to && share < 1) {
    const rect = inset(from, (from.width / 2) * share, 0);
    painter.box(
      rect,
      12,
      mix(palette.reasons[trace.cause[trace.previous[row]]], palette.well, share),
    );
  }
}

const flowSample = 2000;
const mostFlows = 10;

/** Draws the commonest moves up to `last` as arrows, the thicker the commoner. */
export function drawFlows(set: StageSet, first: number, last: number): void {
  const { trace, plan, layout, painter, palette } = set;
  const flows = new Map<string, { from: Bay; to: Bay; reason?: number; moves: number }>();
  for (let row = Math.max(first, last - flowSample, trace.start + 1); row <= last; row++) {
    if (trace.rows.kind[row] !== Kind.state) continue;
    const [from, to] = [plan.bayOf(trace.previous[row]), plan.bayOf(row)];
    if (!from || !to || from === to) continue;
    const key = `${from.index} ${to.index}`;
    flows.set(key, {
      from,
      to,
      reason: trace.reasonOf(row),
      moves: (flows.get(key)?.moves ?? 0) + 1,
    });
  }
  const commonest = [...flows.values()]
    .sort((one, other) => other.moves - one.moves)
    .slice(0, mostFlows);
  const mouth = (bay: Bay) => ({ ...layout.bays[bay.index], height: pillHeight });
  for (const { from, to, reason, moves } of commonest) {
    const colour = reason === undefined ? palette.faint : palette.strokes[reason];
    painter.arrow(arc(mouth(from), mouth(to)), 1 + (3 * moves) / commonest[0].moves, colour);
  }
}
