// Decides which lanes the timeline has, from top to bottom.
import { capitalised } from "../format";
import { State } from "../trace/page-data";
import { fewGoroutines } from "../trace/queries";
import type { Trace } from "../trace/trace";

type Content =
  | { type: "processor"; processor: number }
  | { type: "count"; counts: Uint32Array; peak: number }
  | { type: "goroutine"; goroutine: number }
  | { type: "regions"; regions: number[] }
  | { type: "heading" };
export type Lane = Content & { title: string; top: number; height: number };
export type LaneOf<Type> = Extract<Lane, { type: Type }>;

const mostGoroutines = 1000;
const mostDepths = 8;
const mostRowsSearched = 500_000;

export class Lanes {
  private readonly counts: [string, Content][] = [];
  /** By goroutine, or by minus the thread; then by depth. Those of one depth never overlap. */
  private readonly regions = new Map<number, number[][]>();

  constructor(private readonly trace: Trace) {
    const { goroutine, thread, depth, length } = trace.data.regions;
    for (let region = 0; region < length; region++) {
      if (depth[region] >= mostDepths) continue;
      const owner = goroutine[region] || -thread[region];
      const depths = this.regions.get(owner) ?? [];
      this.regions.set(owner, depths);
      (depths[depth[region]] ??= []).push(region);
    }
    if (trace.data.goroutines.length > fewGoroutines) {
      for (const [title, counts] of [
        ["Runnable", trace.runnable],
        ["Waiting", trace.waiting],
      ] as const) {
        let peak = 0;
        for (let row = counts.length; row--;) if (counts[row] > peak) peak = counts[row];
        this.counts.push([title, { type: "count", counts, peak }]);
      }
    }
  }

  /** Tests for the goroutines that do something between two rows, and for those that are alive. */
  private ranks(first: number, last: number): ((goroutine: number) => boolean)[] {
    const { rows, firstRow, lastRow } = this.trace;
    const isAlive = (who: number) =>
      firstRow[who] <= last && (lastRow[who] >= first || rows.state[lastRow[who]] !== State.ended);
    if (last - first > mostRowsSearched) return [isAlive];
    const acts = new Uint8Array(firstRow.length);
    for (let row = Math.max(0, first); row <= last; row++) acts[rows.goroutine[row]] = 1;
    return [(who) => acts[who] === 1, isAlive];
  }

  /** The lanes for a stretch of rows. Of goroutines, `pinned` come first, and then `listed`. */
  list(pinned: number[], listed: Uint32Array, first: number, last: number): Lane[] {
    const { trace } = this;
    const lanes: Lane[] = [];
    const isRoomy = trace.processors.length + trace.data.goroutines.length + this.regions.size <= 6;
    const heights = {
      processor: isRoomy ? 30 : trace.processors.length > 8 ? 16 : 24,
      goroutine: isRoomy ? 30 : 22,
      count: 22,
      regions: 18,
      heading: 9,
    };
    const add = (title: string, content: Content) => {
      const height =
        content.type === "heading" && title ? heights.goroutine : heights[content.type];
      lanes.push({ ...content, title, top: bottomOf(lanes), height });
    };
    const addRegions = (owner: number, title: string) =>
      this.regions
        .get(owner)
        ?.forEach((regions, depth) => add(depth ? "" : title, { type: "regions", regions }));

    for (const processor of trace.processors)
      add(trace.processorTitle(processor), { type: "processor", processor });
    for (const [title, content] of this.counts) add(title, content);
    add("", { type: "heading" });
    for (const owner of this.regions.keys())
      if (owner <= 0) addRegions(owner, capitalised(trace.threadName(-owner)));

    const goroutines = new Set(pinned);
    for (const isWanted of listed.length <= fewGoroutines
      ? [() => true]
      : this.ranks(first, last)) {
      for (let index = 0; index < listed.length && goroutines.size <= mostGoroutines; index++) {
        if (isWanted(listed[index])) goroutines.add(listed[index]);
      }
    }
    for (const goroutine of [...goroutines].slice(0, mostGoroutines)) {
      add(trace.goroutineName(goroutine), { type: "goroutine", goroutine });
      addRegions(goroutine, "");
    }
    if (goroutines.size > mostGoroutines)
      add("Only the busiest have lanes. Zoom in or search to see others.", { type: "heading" });
    return lanes;
  }
}

export function bottomOf(lanes: Lane[]): number {
  const last = lanes.at(-1);
  return last ? last.top + last.height : 0;
}
