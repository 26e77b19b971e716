// Decides, once for the whole trace, which cards the stage has, so that none of them ever moves.
// A card has one or two bays, and every living goroutine is in exactly one bay.
import { groups, range, sort, sum } from "d3-array";
import { capitalised, count, plural } from "../format";
import { Groups } from "../trace/groups";
import { Kind, Place, Wait } from "../trace/page-data";
import type { Trace } from "../trace/trace";

export interface Bay {
  index: number;
  name: string;
  /** The most goroutines that it ever holds. */
  peak: number;
}

interface Titled {
  title: string;
  note: string;
}
export type Card =
  | (Titled & { type: "plain"; bay: Bay })
  | (Titled & { type: "processor"; processors: number[]; running: Bay; queue: Bay })
  | (Titled & { type: "channel"; channels: number[]; senders: Bay; receivers: Bay; index: number });
export type CardOf<Type> = Extract<Card, { type: Type }>;

const mostProcessorCards = 64;
const mostChannelCards = 6;

/** One channel to a card if they fit; otherwise one site's channels, the busiest sites first. */
function groupChannels(trace: Trace): number[][] {
  const { site, sends, receives, length } = trace.data.channels;
  const all = range(1, length);
  if (all.length <= mostChannelCards) return all.map((channel) => [channel]);
  const bySite = sort(
    groups(all, (channel) => site[channel]).map(([, channels]) => channels),
    (channels) => -sum(channels, (channel) => sends[channel] + receives[channel]),
  );
  if (bySite.length <= mostChannelCards) return bySite;
  return [...bySite.slice(0, mostChannelCards - 1), bySite.slice(mostChannelCards - 1).flat()];
}

export class Plan {
  readonly bays: Bay[] = [];
  readonly globalQueue = this.plain("Global queue");
  readonly threads = this.plain("Other threads");
  readonly timers = this.plain("Timers");
  readonly poller = this.plain("Poller");
  /** With many processors, their cards give only the length of the queue. */
  readonly isCompact: boolean;
  /** Whether there is too much to give every goroutine a seat. */
  readonly isCrowded: boolean;
  readonly processors: CardOf<"processor">[];
  readonly channels: CardOf<"channel">[];
  readonly waits: CardOf<"plain">[];
  /** By channel card: the rows of its channels' operations. */
  readonly operations: Groups;
  /** By channel: the row that closes it, -1 if that was before the window, or Infinity. */
  readonly closedAt: Float64Array;

  private readonly byProcessor: (CardOf<"processor"> | undefined)[] = [];
  private readonly byChannel: Uint8Array;
  private readonly byPlace: (Bay | undefined)[] = [];

  constructor(private readonly trace: Trace) {
    this.isCompact = trace.processors.length > 5;
    const single = trace.processors.slice(0, mostProcessorCards).map((processor) => [processor]);
    const rest = trace.processors.slice(mostProcessorCards);
    this.processors = (rest.length ? [...single, rest] : single).map((each) =>
      this.processorCard(each),
    );
    this.byChannel = new Uint8Array(trace.data.channels.length);
    this.channels = groupChannels(trace).map((each, index) => this.channelCard(each, index));

    const select = this.plain("Select");
    const locks = this.plain("Locks");
    const { wait } = trace.rows;
    const others = this.plain(
      wait.includes(Wait.task) || wait.includes(Wait.nilChannel) ? "Other waits" : "Wait groups",
    );
    this.byPlace[Place.globalQueue] = this.byPlace[Place.queue] = this.globalQueue.bay;
    this.byPlace[Place.thread] = this.byPlace[Place.processor] = this.threads.bay;
    this.byPlace[Place.select] = select.bay;
    this.byPlace[Place.timer] = this.timers.bay;
    this.byPlace[Place.poller] = this.poller.bay;
    this.byPlace[Place.lock] = locks.bay;
    this.byPlace[Place.otherWait] = this.byPlace[Place.channel] = others.bay;

    const { kind, channel, length } = trace.rows;
    this.closedAt = Float64Array.from(trace.data.channels.wasClosed, (was) =>
      was ? -1 : Infinity,
    );
    this.operations = new Groups(this.channels.length, (add) => {
      for (let row = 0; row < length; row++) {
        if (kind[row] === Kind.state || !channel[row]) continue;
        add(this.byChannel[channel[row]], row);
        if (kind[row] === Kind.close) this.closedAt[channel[row]] = row;
      }
    });
    this.findPeaks();
    this.isCrowded = this.isCompact || this.bays.some((bay) => bay.peak > 8);
    this.waits = [select, this.timers, this.poller, locks, others].filter(
      (card) => card.bay.peak > 0 || card === this.timers || card === this.poller,
    );
  }

  /** Where a state row puts its goroutine. */
  bayOf(row: number): Bay | undefined {
    if (row < 0) return undefined;
    const { place, processor, channel, wait } = this.trace.rows;
    const where = place[row];
    let bay: Bay | undefined;
    if (where === Place.processor) bay = this.byProcessor[processor[row]]?.running;
    else if (where === Place.queue) bay = this.byProcessor[processor[row]]?.queue;
    else if (where === Place.channel) {
      const card = this.cardOfChannel(channel[row]);
      bay = wait[row] === Wait.send ? card?.senders : card?.receivers;
    }
    return bay ?? this.byPlace[where];
  }

  cardOfChannel(channel: number): CardOf<"channel"> | undefined {
    return channel ? this.channels[this.byChannel[channel]] : undefined;
  }

  private findPeaks(): void {
    const { kind, goroutine, length } = this.trace.rows;
    const outside = this.bays.length;
    const held = new Int32Array(outside + 1);
    const bayIndex = new Uint16Array(this.trace.data.goroutines.length).fill(outside);
    for (let row = 0; row < length; row++) {
      if (kind[row] !== Kind.state) continue;
      const bay = this.bayOf(row);
      held[bayIndex[goroutine[row]]]--;
      bayIndex[goroutine[row]] = bay ? bay.index : outside;
      if (bay) bay.peak = Math.max(bay.peak, ++held[bay.index]);
    }
  }

  private bay(name: string): Bay {
    const bay = { index: this.bays.length, name, peak: 0 };
    this.bays.push(bay);
    return bay;
  }

  private plain(title: string): CardOf<"plain"> {
    return { type: "plain", title, note: "", bay: this.bay(title.toLowerCase()) };
  }

  private processorCard(processors: number[]): CardOf<"processor"> {
    const title =
      processors.length > 1
        ? `${count(processors.length)} more`
        : this.trace.processorTitle(processors[0]);
    const name = title.toLowerCase();
    const card = {
      type: "processor" as const,
      title: this.isCompact ? title.replace("Processor ", "P") : title,
      note: "",
      processors,
      running: this.bay(name),
      queue: this.bay(`${name} queue`),
    };
    for (const processor of processors) this.byProcessor[processor] = card;
    return card;
  }

  private channelCard(channels: number[], index: number): CardOf<"channel"> {
    const { site } = this.trace.data.channels;
    const name =
      channels.length > 1
        ? plural(channels.length, "channel")
        : this.trace.channelName(channels[0]);
    const madeAt = site[channels[0]];
    const hasOneSite = channels.every((channel) => site[channel] === madeAt);
    for (const channel of channels) this.byChannel[channel] = index;
    return {
      type: "channel",
      title: capitalised(name),
      note: hasOneSite ? (madeAt ? this.trace.siteName(madeAt) : "") : "various sites",
      channels,
      index,
      senders: this.bay(`${name} senders`),
      receivers: this.bay(`${name} receivers`),
    };
  }
}
