// Seats the occupants of each bay: one pill each while they fit, and otherwise one for each crowd.
import { sort, sum } from "d3-array";
import type { Rect } from "../paint/painter";
import { Kind } from "../trace/page-data";
import type { Trace } from "../trace/trace";
import type { Census, Occupants } from "./census";
import { columnsIn, pillGap, pillHeight, type Layout } from "./layout";
import type { Bay, Plan } from "./plan";

export interface Pill {
  rect: Rect;
  bay: Bay;
  /** The state row of the goroutine, or of one of the crowd. */
  row: number;
  count: number;
  /** A crowd's start site, unless it has several. */
  site?: number;
}

export interface Scene {
  row: number;
  /** By goroutine. */
  singles: Map<number, Pill>;
  crowds: Pill[];
  /** The seat that the row's goroutine has just left. It stays empty for this one step. */
  vacated?: Rect;
  counts: number[];
  inState: number[];
}

const crowdWidth = 170;

function seats(bay: Rect, width: number): Rect[] {
  const columns = columnsIn(bay, width);
  const rows = Math.max(1, Math.floor((bay.height + pillGap) / (pillHeight + pillGap)));
  return Array.from({ length: rows * columns }, (_, index) => ({
    x: bay.x + (index % columns) * (width + pillGap),
    y: bay.y + Math.floor(index / columns) * (pillHeight + pillGap),
    width: Math.min(width, bay.width),
    height: pillHeight,
  }));
}

function seat(bay: Bay, rect: Rect, occupants: Occupants, pillWidth: number, left = -1): Pill[] {
  const own = seats(rect, pillWidth);
  if (occupants.count <= Math.min(own.length, occupants.rows.length)) {
    const rows =
      left >= 0 && occupants.count < own.length ? [...occupants.rows, left] : occupants.rows;
    return sort(rows).map((row, index) => ({ rect: own[index], bay, row, count: 1 }));
  }
  const columns = Math.max(1, Math.floor(rect.width / crowdWidth));
  const shared = seats(
    rect,
    Math.min(crowdWidth + 50, Math.floor((rect.width + pillGap) / columns) - pillGap),
  );
  const crowds: Omit<Pill, "rect" | "bay">[] = sort(
    occupants.crowds.values(),
    (crowd) => -crowd.count,
  );
  if (crowds.length > shared.length) {
    const rest = crowds.splice(shared.length - 1);
    crowds.push({ row: rest[0].row, count: sum(rest, (crowd) => crowd.count) });
  }
  return crowds.map((crowd, index) => ({ ...crowd, rect: shared[index], bay }));
}

export function arrange(
  trace: Trace,
  plan: Plan,
  layout: Layout,
  census: Census,
  row: number,
): Scene {
  const { bays, inState } = census.take(row);
  const scene: Scene = {
    row,
    singles: new Map(),
    crowds: [],
    counts: bays.map((bay) => bay.count),
    inState,
  };
  const isSeat = new Set(plan.processors.map((card) => card.running));
  const left = row > trace.start && trace.rows.kind[row] === Kind.state ? trace.previous[row] : -1;
  for (const bay of plan.bays) {
    const isLeft = plan.bayOf(left) === bay && !isSeat.has(bay);
    if (!bays[bay.index].count && !isLeft) continue;
    const rect = layout.bays[bay.index];
    const isWide =
      isSeat.has(bay) || (bay === plan.threads.bay && bay.peak <= seats(rect, rect.width).length);
    for (const pill of seat(
      bay,
      rect,
      bays[bay.index],
      isWide ? rect.width : layout.pillWidth,
      isLeft ? left : -1,
    )) {
      if (pill.row === left) scene.vacated = pill.rect;
      else if (pill.count === 1) scene.singles.set(trace.rows.goroutine[pill.row], pill);
      else scene.crowds.push(pill);
    }
  }
  return scene;
}

/** Where the goroutine of a state row is: its own pill, its crowd's, or else its bay's first seat. */
export function whereIs(
  trace: Trace,
  plan: Plan,
  layout: Layout,
  scene: Scene,
  row: number,
): Rect | undefined {
  const bay = plan.bayOf(row);
  if (!bay) return undefined;
  const goroutine = trace.rows.goroutine[row];
  const own = scene.singles.get(goroutine);
  if (own?.bay === bay) return own.rect;
  const site = trace.data.goroutines.startSite[goroutine];
  const crowd = scene.crowds.find((pill) => pill.bay === bay && (pill.site ?? site) === site);
  return crowd?.rect ?? seats(layout.bays[bay.index], layout.pillWidth)[0];
}
