import { range } from "d3-array";
import { Groups, lastAtMost, latestIn } from "./groups";
import { Kind, Place, Reason, State, timerProcessor, type PageData, type Table } from "./page-data";

/** A page's data, with the indexes that make any moment of it quick to find. Row -1 is none. */
export class Trace {
  readonly rows: Table<"rows">;
  readonly time: Float64Array;
  /** For a state row, the same goroutine's state row before it. */
  readonly previous: Int32Array;
  /** The reason that colours a row: its own, unless that is only a pass through the global queue. */
  readonly cause: Uint8Array;
  /** How many goroutines are so after each row. */
  readonly runnable: Uint32Array;
  readonly waiting: Uint32Array;
  /** By goroutine. */
  readonly runningTime: Float64Array;
  readonly firstRow: Int32Array;
  readonly lastRow: Int32Array;
  readonly stateRows: Groups;
  /** By processor: the rows at which a goroutine starts or stops running on it. */
  readonly processorRows: Groups;
  readonly processors: number[];
  /** Those that occur. */
  readonly reasons = new Set<number>();
  /** Whether a timer ever starts or wakes a goroutine. */
  hasTimers = false;
  /** The cursor's row before the first step, and after the last. */
  readonly start: number;
  readonly end: number;
  private readonly nameUses: Uint32Array;
  /** By start site: the name that all of its goroutines have, or 0. */
  private readonly sharedNames: Int32Array;

  constructor(readonly data: PageData) {
    const { rows, goroutines } = data;
    this.rows = rows;
    this.start = data.initialRows - 1;
    this.end = rows.length - 1;
    this.time = new Float64Array(rows.length);
    this.previous = new Int32Array(rows.length);
    this.cause = new Uint8Array(rows.reason);
    this.runnable = new Uint32Array(rows.length);
    this.waiting = new Uint32Array(rows.length);
    this.runningTime = new Float64Array(goroutines.length);
    this.firstRow = new Int32Array(goroutines.length).fill(-1);
    this.lastRow = new Int32Array(goroutines.length).fill(-1);
    this.link();

    const { kind, goroutine, state, processor, length } = rows;
    const { previous } = this;
    this.stateRows = new Groups(goroutines.length, (add) => {
      for (let row = 0; row < length; row++) if (kind[row] === Kind.state) add(goroutine[row], row);
    });
    this.processorRows = new Groups(timerProcessor + 1, (add) => {
      for (let row = 0; row < length; row++) {
        if (kind[row] !== Kind.state) continue;
        const before = previous[row];
        const left = before >= 0 && state[before] === State.running ? processor[before] : 0;
        const taken = state[row] === State.running ? processor[row] : 0;
        if (left && left !== taken) add(left, row);
        if (taken) add(taken, row);
      }
    });
    this.processors = range(1, data.processors + 1);
    if (processor.includes(timerProcessor)) this.processors.push(timerProcessor);

    this.nameUses = new Uint32Array(data.texts.length);
    this.sharedNames = new Int32Array(data.sites.length).fill(-1);
    for (let who = 1; who < goroutines.length; who++) {
      const [name, site] = [goroutines.name[who], goroutines.startSite[who]];
      this.nameUses[name]++;
      this.sharedNames[site] =
        this.sharedNames[site] < 0 || this.sharedNames[site] === name ? name : 0;
    }
  }

  private link(): void {
    const { delta, kind, goroutine, state, reason, length } = this.rows;
    const { time, previous, cause, runnable, waiting, runningTime, firstRow, lastRow } = this;
    const inState = new Int32Array(State.ended + 1);
    const occurs = new Uint8Array(Reason.other + 1);
    let now = 0;
    for (let row = 0; row < length; row++) {
      time[row] = now += delta[row];
      if (kind[row] === Kind.state) {
        const who = goroutine[row];
        const before = (previous[row] = lastRow[who]);
        lastRow[who] = row;
        inState[state[row]]++;
        if (before < 0) firstRow[who] = row;
        else {
          inState[state[before]]--;
          if (reason[row] === Reason.globalQueue && state[before] === State.runnable)
            cause[row] = cause[before];
          if (state[before] === State.running) runningTime[who] += now - time[before];
        }
      }
      const shown = this.reasonOf(row);
      if (shown !== undefined) occurs[shown] = 1;
      this.hasTimers ||= this.isWake(row) && this.isByTimer(row);
      runnable[row] = inState[State.runnable];
      waiting[row] = inState[State.waiting];
    }
    occurs.forEach((does, each) => does && this.reasons.add(each));
    lastRow.forEach((row, who) => {
      if (row >= 0 && state[row] === State.running)
        runningTime[who] += this.data.duration - time[row];
    });
  }

  timeOf(row: number): number {
    return row < 0 ? 0 : this.time[row];
  }

  rowAt(time: number): number {
    return Math.max(
      this.start,
      lastAtMost(this.rows.length, (row) => this.time[row], time),
    );
  }

  /** The row that gives a goroutine's state once `row` has happened. */
  stateRowAt(goroutine: number, row: number): number {
    return latestIn(this.stateRows.of(goroutine), row);
  }

  runsOn(row: number, processor: number): boolean {
    return this.rows.state[row] === State.running && this.rows.processor[row] === processor;
  }

  /** The reason whose colour and icon stand for a row, if any does. */
  reasonOf(row: number): number | undefined {
    const { kind, state, reason } = this.rows;
    if (kind[row] === Kind.send) return Reason.send;
    if (kind[row] === Kind.receive) return Reason.receive;
    if (kind[row] === Kind.close) return Reason.close;
    const isActive =
      state[row] !== State.waiting && state[row] !== State.ended && state[row] !== State.unknown;
    return kind[row] === Kind.state && isActive ? reason[row] : undefined;
  }

  /** Whether a row starts a goroutine or ends its wait. */
  isWake(row: number): boolean {
    const { kind, state, reason, wait } = this.rows;
    return (
      row > this.start &&
      kind[row] === Kind.state &&
      state[row] === State.runnable &&
      (reason[row] === Reason.spawn || wait[row] !== 0)
    );
  }

  /** Whether a timer starts or wakes a row's goroutine. A plain thread has no processor. */
  isByTimer(row: number): boolean {
    const { reason, actor, source } = this.rows;
    return (
      reason[row] === Reason.timer ||
      (reason[row] === Reason.spawn && !actor[row] && source[row] !== 0)
    );
  }

  /** Its name, with its id if that is needed to tell it from others. */
  goroutineName(goroutine: number): string {
    const { id, name } = this.data.goroutines;
    const text = this.data.texts[name[goroutine]];
    if (!text) return `g${id[goroutine]}`;
    return this.nameUses[name[goroutine]] > 1 ? `${text} g${id[goroutine]}` : text;
  }

  /** What to call the goroutines of one start site. */
  crowdName(site: number): string {
    return this.sharedNames[site] > 0
      ? this.data.texts[this.sharedNames[site]]
      : this.siteName(site);
  }

  processorTitle(processor: number): string {
    return processor === timerProcessor ? "For timers" : `Processor ${processor}`;
  }

  channelName(channel: number): string {
    return channel ? `channel ${channel}` : "a channel";
  }

  processorName(processor: number): string {
    return processor === timerProcessor ? "the timers' processor" : `processor ${processor}`;
  }

  threadName(thread: number): string {
    return thread ? `thread ${this.data.threads[thread]}` : "a thread";
  }

  queueName(row: number): string {
    const { place, processor } = this.rows;
    return place[row] === Place.queue
      ? `${this.processorName(processor[row])}'s queue`
      : "the global queue";
  }

  siteName(site: number): string {
    const { file, line } = this.data.sites[site];
    return file ? `${file.slice(file.lastIndexOf("/") + 1)}:${line}` : "unknown site";
  }

  siteInFull(site: number): string {
    const { file, line, function: inside } = this.data.sites[site];
    return file ? `${file}:${line}\n${inside}` : "";
  }
}
