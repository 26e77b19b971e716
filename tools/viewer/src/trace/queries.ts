import { positionIn } from "./groups";
import { State } from "./page-data";
import type { Trace } from "./trace";

/** The rows that woke a goroutine, then its waker, and so on back from `row`. */
export function wakeChain(trace: Trace, goroutine: number, row: number, limit = 8): number[] {
  const chain: number[] = [];
  while (goroutine && chain.length < limit) {
    row = trace.stateRowAt(goroutine, row);
    while (row >= 0 && !trace.isWake(row)) row = trace.previous[row];
    if (row < 0) break;
    chain.push(row);
    goroutine = trace.rows.actor[row];
    row--;
  }
  return chain;
}

/** The row at which the goroutine that `wake` made runnable next runs, or -1. */
export function runAfter(trace: Trace, wake: number): number {
  const rows = trace.stateRows.of(trace.rows.goroutine[wake]);
  for (const row of rows.subarray(positionIn(rows, wake))) {
    if (trace.rows.state[row] !== State.runnable)
      return trace.rows.state[row] === State.running ? row : -1;
  }
  return -1;
}

/** Every row in which a goroutine changes state or acts. */
export function historyOf(trace: Trace, goroutine: number): number[] {
  const column = trace.rows.goroutine;
  const rows: number[] = [];
  for (let row = 0; row < column.length; row++) if (column[row] === goroutine) rows.push(row);
  return rows;
}

/** The time that a goroutine spent in each state. */
export function timeByState(trace: Trace, goroutine: number): number[] {
  const totals = new Array<number>(State.ended + 1).fill(0);
  const rows = trace.stateRows.of(goroutine);
  rows.forEach((row, index) => {
    const until = index + 1 < rows.length ? trace.time[rows[index + 1]] : trace.data.duration;
    totals[trace.rows.state[row]] += until - trace.time[row];
  });
  return totals;
}

/** Beyond this many goroutines, lists put the busiest first rather than the oldest. */
export const fewGoroutines = 40;

export function listingOrder(trace: Trace): Uint32Array {
  const count = trace.data.goroutines.length - 1;
  const order = new Uint32Array(count).map((_, index) => index + 1);
  if (count <= fewGoroutines) return order;
  // Sorting a million numbers is several times quicker with no comparator, so pack both into one.
  const keys = new BigUint64Array(count);
  const halves = new Uint32Array(keys.buffer);
  const times = new Uint32Array(Float32Array.from(trace.runningTime).buffer);
  for (const goroutine of order) {
    halves[2 * goroutine - 2] = goroutine;
    halves[2 * goroutine - 1] = ~times[goroutine];
  }
  keys.sort();
  return order.map((_, index) => halves[2 * index]);
}

/** Those of `order` whose name or id matches, or that start, wait or act at a site that does. */
export function search(trace: Trace, order: Uint32Array, query: string): Uint32Array {
  const wanted = query.trim().toLowerCase();
  if (!wanted) return order;
  const { texts, sites, goroutines } = trace.data;
  const matches = (text: string) => text.toLowerCase().includes(wanted);
  const named = texts.map(matches);
  // Directories and functions are shared by much of a program, so they would drown out a name.
  const nameMatches = goroutines.name.some((name) => named[name]);
  const id = /^g?\d+$/.test(wanted) ? Number(wanted.replace("g", "")) : -1;
  const atSite = sites.map(
    (_, site) => site > 0 && id < 0 && !nameMatches && matches(trace.siteInFull(site)),
  );

  const visited = new Uint8Array(goroutines.length);
  if (atSite.includes(true)) {
    const { site, goroutine, length } = trace.rows;
    for (let row = 0; row < length; row++) {
      // A wake-up's site is the waker's.
      if (atSite[site[row]] && !trace.isWake(row)) visited[goroutine[row]] = 1;
    }
  }
  return order.filter(
    (who) =>
      visited[who] ||
      named[goroutines.name[who]] ||
      atSite[goroutines.startSite[who]] ||
      goroutines.id[who] === id,
  );
}
