import { Kind, State } from "../trace/page-data";
import type { Trace } from "../trace/trace";
import type { Plan } from "./plan";

/** Goroutines of one bay that were started at one site. */
export interface Crowd {
  site: number;
  count: number;
  /** The state row of the last to arrive. */
  row: number;
}

export interface Occupants {
  count: number;
  /** State rows: everyone's, unless there are more than any bay could show. */
  rows: number[];
  crowds: Map<number, Crowd>;
}

const mostListed = 256;

/** Knows every goroutine's state at one row, and moves to another by doing or undoing rows. */
export class Census {
  private row = -1;
  private readonly stateRow: Int32Array;

  constructor(
    private readonly trace: Trace,
    private readonly plan: Plan,
  ) {
    this.stateRow = new Int32Array(trace.data.goroutines.length).fill(-1);
  }

  private seek(target: number): void {
    const { kind, goroutine } = this.trace.rows;
    const {
      stateRow,
      trace: { previous },
    } = this;
    for (let row = this.row + 1; row <= target; row++)
      if (kind[row] === Kind.state) stateRow[goroutine[row]] = row;
    for (let row = this.row; row > target; row--)
      if (kind[row] === Kind.state) stateRow[goroutine[row]] = previous[row];
    this.row = target;
  }

  /** Who is in each bay after a row, and how many goroutines are in each state. */
  take(target: number): { bays: Occupants[]; inState: number[] } {
    this.seek(target);
    const { stateRow, plan } = this;
    const { state } = this.trace.rows;
    const { startSite } = this.trace.data.goroutines;
    const bays = plan.bays.map((): Occupants => ({ count: 0, rows: [], crowds: new Map() }));
    const inState = new Array<number>(State.ended + 1).fill(0);
    for (let goroutine = 1; goroutine < stateRow.length; goroutine++) {
      const row = stateRow[goroutine];
      if (row < 0) continue;
      inState[state[row]]++;
      const bay = state[row] === State.ended ? undefined : plan.bayOf(row);
      if (!bay) continue;
      const occupants = bays[bay.index];
      if (occupants.count++ < mostListed) occupants.rows.push(row);
      const site = startSite[goroutine];
      const crowd = occupants.crowds.get(site);
      if (crowd) {
        crowd.count++;
        crowd.row = Math.max(crowd.row, row);
      } else occupants.crowds.set(site, { site, count: 1, row });
    }
    return { bays, inState };
  }
}
