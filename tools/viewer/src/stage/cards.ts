// Draws what stays in place: the cards, with their threads, queue lengths and buffers.
import { count } from "../format";
import { inset, type Rect } from "../paint/painter";
import { mix } from "../paint/palette";
import { latestIn, positionIn } from "../trace/groups";
import { Kind, Reason, State } from "../trace/page-data";
import { captionAbove, titleHeight, titleWidth } from "./layout";
import type { CardOf } from "./plan";
import type { Scene } from "./scene";
import type { StageSet } from "./set";

const mostCells = 10;

function tally(name: string, value: number): string {
  return value ? `${name} · ${count(value)}` : name;
}

/** Returns the card's note: the thread that holds the processor. */
function drawProcessor(set: StageSet, scene: Scene, card: CardOf<"processor">): string {
  const { trace, plan, layout, painter, palette } = set;
  const seat = layout.bays[card.running.index];
  const isBusy = scene.counts[card.running.index] > 0;
  painter.box(inset(seat, plan.isCompact ? 0 : -5), 17, palette.well, palette.line);
  if (!isBusy) painter.text("idle", seat, { look: "note centre" });
  if (!plan.isCompact)
    painter.text(
      tally("queue", scene.counts[card.queue.index]),
      captionAbove(layout.bays[card.queue.index]),
      { look: "caption" },
    );
  if (!isBusy || card.processors.length > 1) return "";
  const thread = trace.rows.thread[latestIn(trace.processorRows.of(card.processors[0]), scene.row)];
  return thread ? trace.threadName(thread) : "";
}

/** The channel that a card shows, which is the one last used, and its state. */
function channelOf({ trace, plan }: StageSet, card: CardOf<"channel">, row: number) {
  const operations = plan.operations.of(card.index);
  const position = positionIn(operations, row);
  const { kind, channel, value } = trace.rows;
  const shown = operations.length ? channel[operations[Math.max(0, position)]] : card.channels[0];
  return {
    channel: shown,
    capacity: trace.data.channels.capacity[shown],
    fill: position < 0 ? trace.data.channels.initialFill[shown] : value[operations[position]],
    isClosed: plan.closedAt[shown] <= row,
    isUnmade: position < 0 && operations.length > 0 && kind[operations[0]] === Kind.make,
  };
}

function drawBuffer(
  { painter, palette }: StageSet,
  rect: Rect,
  fill: number,
  capacity: number,
): void {
  const colour = palette.reasons[Reason.send];
  if (capacity === 0) {
    const y = rect.y + rect.height / 2;
    painter.arrow(
      [
        { x: rect.x + 14, y },
        { x: rect.x + rect.width - 14, y },
      ],
      1.5,
      palette.faint,
    );
  } else if (capacity <= mostCells) {
    const pitch = Math.min(rect.height + 3, Math.floor(rect.width / capacity));
    const right = Math.round(rect.x + (rect.width + pitch * capacity) / 2);
    for (let cell = 0; cell < capacity; cell++) {
      const box = { ...rect, x: right - (cell + 1) * pitch + 1, width: pitch - 3 };
      painter.box(box, 5, palette.well, palette.line);
      if (cell < fill) painter.box(inset(box, Math.min(4, pitch / 6), 4), 3, colour);
    }
  } else {
    painter.box(rect, 5, palette.well, palette.line);
    const gauge = inset(rect, 4);
    const width = fill ? Math.max(2, (gauge.width * fill) / capacity) : 0;
    painter.box({ ...gauge, x: gauge.x + gauge.width - width, width }, 3, colour);
  }
}

function drawChannel(set: StageSet, scene: Scene, card: CardOf<"channel">, row: number): void {
  const { layout, painter } = set;
  const { channel, capacity, fill, isClosed, isUnmade } = channelOf(set, card, row);
  const buffer = layout.buffers[card.index];
  for (const name of ["senders", "receivers"] as const) {
    const { index } = card[name];
    painter.text(tally(name, scene.counts[index]), captionAbove(layout.bays[index]), {
      look: "caption",
    });
  }
  drawBuffer(set, buffer, fill, capacity);
  const holds = capacity ? `${count(fill)} of ${count(capacity)}` : "no buffer";
  const status = isUnmade
    ? "not made yet"
    : isClosed
      ? fill
        ? `closed, ${holds}`
        : "closed"
      : holds;
  painter.text(
    card.channels.length > 1 && !isUnmade ? `#${channel}: ${status}` : status,
    inset(captionAbove(buffer), -12, 0),
    {
      look: `caption centre ${isClosed ? "strong" : ""}`,
      data: { buffer: channel },
    },
  );
}

/** The buffers are as they were after `bufferRow`. */
export function drawCards(set: StageSet, scene: Scene, bufferRow: number): void {
  const { layout, painter, palette } = set;
  const { inState } = scene;
  const [upper, lower] = layout.headings;
  const offProcessor = inState[State.detached] + inState[State.suspended];
  painter.text("Running and runnable", upper, { look: "heading" });
  painter.text(
    `${count(inState[State.running])} running · ${count(inState[State.runnable])} runnable${offProcessor ? ` · ${count(offProcessor)} without a processor` : ""}`,
    upper,
    { look: "note right" },
  );
  painter.text("Waiting", lower, { look: "heading" });
  painter.text(
    `${count(inState[State.waiting])} waiting · ${count(inState[State.ended])} ended`,
    lower,
    { look: "note right" },
  );

  for (const [card, rect] of layout.cards) {
    // A timer can wake a goroutine that waits elsewhere, in a select.
    const fires = card === set.plan.timers && set.trace.hasTimers;
    const isUnused = card.type === "plain" && card.bay.peak === 0 && !fires;
    const edge = card.type === "processor" ? palette.faint : palette.line;
    painter.box(rect, 10, isUnused ? mix(palette.page, palette.card, 0.4) : palette.card, edge);
    let { note } = card;
    if (card.type === "processor") note = drawProcessor(set, scene, card);
    else if (card.type === "channel") drawChannel(set, scene, card, bufferRow);
    else if (scene.counts[card.bay.index]) note = count(scene.counts[card.bay.index]);
    const title = inset({ ...rect, y: rect.y + 1, height: titleHeight - 2 }, 11, 0);
    const taken = titleWidth(card);
    if (card.type === "processor" && set.plan.isCompact) title.width -= 48;
    painter.text(card.title, title, { look: isUnused ? "title unused" : "title" });
    if (card.type === "processor" && title.width - taken < 84) note = note.replace("thread ", "");
    painter.text(
      note,
      { ...title, x: title.x + taken, width: title.width - taken },
      { look: "note right", tip: note },
    );
  }
}
