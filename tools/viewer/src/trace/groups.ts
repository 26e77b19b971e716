/** The last of `0..count-1` whose `valueAt` is at most `limit`, or -1. Values must not decrease. */
export function lastAtMost(
  count: number,
  valueAt: (index: number) => number,
  limit: number,
  from = 0,
): number {
  let low = from;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (valueAt(middle) <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The position in a list of rows of the last one that is no later than `row`, or -1. */
export function positionIn(rows: ArrayLike<number>, row: number): number {
  return lastAtMost(rows.length, (index) => rows[index], row);
}

/** The last of a list of rows that is no later than `row`, or -1. */
export function latestIn(rows: ArrayLike<number>, row: number): number {
  const position = positionIn(rows, row);
  return position < 0 ? -1 : rows[position];
}

/** Lists of numbers by key, in two flat arrays: a million small lists would not fit otherwise. */
export class Groups {
  private readonly starts: Uint32Array;
  private readonly members: Uint32Array;

  /** `list` is called twice, and must add the same members each time. */
  constructor(keys: number, list: (add: (key: number, member: number) => void) => void) {
    const starts = new Uint32Array(keys + 2);
    list((key) => starts[key + 2]++);
    for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
    const members = new Uint32Array(starts[keys + 1]);
    list((key, member) => (members[starts[key + 1]++] = member));
    this.starts = starts;
    this.members = members;
  }

  of(key: number): Uint32Array {
    return this.members.subarray(this.starts[key], this.starts[key + 1]);
  }
}
