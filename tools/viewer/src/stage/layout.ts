// Gives each card and bay its rectangle: those with a thread or a turn to come above, those that
// wait below. Cards stand side by side on shelves.
import { max, range, sum } from "d3-array";
import { inset, type Rect } from "../paint/painter";
import { timerProcessor } from "../trace/page-data";
import type { Bay, Card, Plan } from "./plan";

export const pillHeight = 24;
export const pillGap = 5;
export const titleHeight = 28;
const margin = 16;
const gap = 10;
const padding = 9;
const headingHeight = 25;
const captionHeight = 15;
const widestSeat = 230;
const mostRowsOfSeats = 4;

export interface Layout {
  width: number;
  height: number;
  /** The picture is magnified by this much. */
  scale: number;
  pillWidth: number;
  headings: Rect[];
  cards: Map<Card, Rect>;
  /** By the bay's index. */
  bays: Rect[];
  /** By the channel card's index. */
  buffers: Rect[];
}

export function titleWidth(card: Card): number {
  return card.title.length * 7.4 + 6;
}

export function captionAbove(rect: Rect): Rect {
  return { ...rect, y: rect.y - captionHeight - 2, height: captionHeight };
}

export function columnsIn(bay: Rect, pillWidth: number): number {
  return Math.max(1, Math.floor((bay.width + pillGap) / (pillWidth + pillGap)));
}

/** A card's least width, and its share of the rest. */
function appetite(card: Card, pillWidth: number): [number, number] {
  if (card.type === "channel") {
    return [2 * pillWidth + 110, card.senders.peak + card.receivers.peak > 8 ? 9 : 3];
  }
  const least = Math.max(pillWidth, 96) + 2 * padding;
  if (card.type === "processor") return [least, card.processors[0] === timerProcessor ? 0.5 : 4];
  const { peak } = card.bay;
  return [peak ? least : titleWidth(card) + 2 * padding + 2, 0.3 + Math.min(peak, 6) / 2];
}

function chunks(cards: Card[], most: number): Card[][] {
  const size = Math.ceil(cards.length / Math.ceil(cards.length / Math.max(1, most)));
  return cards.length ? range(0, cards.length, size).map((at) => cards.slice(at, at + size)) : [];
}

/** The shelves of the upper part, and those of the lower. */
function shelve(plan: Plan, width: number, pillWidth: number): Card[][][] {
  const fit = (cardWidth: number) => Math.floor((width + gap) / (cardWidth + gap));
  const upper = [plan.globalQueue, ...plan.processors, plan.threads];
  const lower = [...plan.channels, ...plan.waits];
  return [
    chunks(upper, fit((plan.isCompact ? 116 : Math.max(pillWidth, 112)) + 2 * padding)),
    sum(lower, (card) => appetite(card, pillWidth)[0] + gap) <= width + gap
      ? [lower]
      : [
          ...chunks(plan.channels, fit(2 * pillWidth + 110)),
          ...chunks(plan.waits, fit(Math.max(pillWidth, 96) + 2 * padding)),
        ],
  ];
}

/** Places a card and its bays, and returns the bay or bays that grow with it. */
function furnish(plan: Plan, layout: Layout, card: Card, rect: Rect): Bay[] {
  layout.cards.set(card, rect);
  const { bays } = layout;
  const below = (top: number) => ({
    ...inset(rect, padding, 0),
    y: rect.y + titleHeight + top,
    height: rect.height - titleHeight - padding - top,
  });
  if (card.type === "plain") {
    bays[card.bay.index] = below(0);
    return [card.bay];
  }
  if (card.type === "channel") {
    const row = below(captionHeight + 1);
    const middle = Math.round(
      Math.max(76, Math.min(row.width * 0.3, row.width - 2 * layout.pillWidth - 16, 190)),
    );
    const side = Math.floor((row.width - middle) / 2) - 8;
    bays[card.senders.index] = { ...row, width: side };
    bays[card.receivers.index] = { ...row, x: row.x + row.width - side, width: side };
    layout.buffers[card.index] = { ...row, x: row.x + side + 8, width: middle, height: pillHeight };
    return [card.senders, card.receivers];
  }
  const { width } = below(0);
  if (plan.isCompact) {
    bays[card.running.index] = { ...below(4), height: pillHeight };
    bays[card.queue.index] = {
      x: rect.x + padding + width - 46,
      y: rect.y + 4,
      width: 46,
      height: pillHeight,
    };
    return [card.running];
  }
  bays[card.running.index] = inset(
    { ...below(0), width: Math.min(width, widestSeat), height: pillHeight + 10 },
    5,
  );
  bays[card.queue.index] = below(pillHeight + 13 + captionHeight);
  return [card.queue];
}

/** Places a shelf's cards from `y` down, and returns its height, which includes `extra`. */
function placeShelf(
  plan: Plan,
  layout: Layout,
  cards: Card[],
  y: number,
  isGrid: boolean,
  extra: number,
): number {
  const appetites = cards.map((card) => (isGrid ? [0, 1] : appetite(card, layout.pillWidth)));
  const room = layout.width - 2 * margin + gap - sum(appetites, ([least]) => least + gap);
  const shares = sum(appetites, ([, share]) => share);
  const place = (height: number) => {
    let x = margin;
    return cards.flatMap((card, index) => {
      const [least, share] = appetites[index];
      const left = Math.round(x);
      x += least + (room * share) / shares + gap;
      return furnish(plan, layout, card, { x: left, y, width: Math.round(x) - gap - left, height });
    });
  };
  // A bay's width says how many rows of seats it needs, and so how tall the shelf must be.
  const needs = place(0).map((bay) => {
    const rect = layout.bays[bay.index];
    const rows = plan.isCrowded
      ? 1
      : Math.ceil(Math.max(1, bay.peak) / columnsIn(rect, layout.pillWidth));
    return (
      rect.y - y + Math.min(rows, mostRowsOfSeats) * (pillHeight + pillGap) - pillGap + padding
    );
  });
  const height = (max(needs) ?? 0) + (isGrid ? 0 : extra);
  place(height);
  return height;
}

/** A layout as tall as its cards need, with `spare` more shared among its shelves. */
export function layOutFreely(
  plan: Plan,
  width: number,
  pillWidth: number,
  scale = 1,
  spare = 0,
): Layout {
  width /= scale;
  const layout: Layout = {
    width,
    height: 4,
    scale,
    pillWidth,
    headings: [],
    cards: new Map(),
    bays: [],
    buffers: [],
  };
  const [upper, lower] = shelve(plan, width - 2 * margin, pillWidth);
  const extra = Math.floor(spare / (lower.length + (plan.isCompact ? 0 : upper.length)));
  for (const shelves of [upper, lower]) {
    layout.headings.push({
      x: margin + 2,
      y: layout.height,
      width: width - 2 * margin - 4,
      height: headingHeight - 1,
    });
    layout.height += headingHeight;
    for (const cards of shelves) {
      layout.height +=
        placeShelf(plan, layout, cards, layout.height, plan.isCompact && shelves === upper, extra) +
        gap;
    }
  }
  return layout;
}

/** Magnifies a small scene as far as it fits. The result is taller than `height` if nothing does. */
export function layOut(plan: Plan, width: number, height: number, pillWidth: number): Layout {
  const spareAt = (scale: number) =>
    height / scale - layOutFreely(plan, width, pillWidth, scale).height;
  const scales = plan.isCrowded ? [] : [1.75, 1.5, 1.25, 1.125];
  const scale = scales.find((each) => width / each >= 720 && spareAt(each) >= 0) ?? 1;
  return layOutFreely(plan, width, pillWidth, scale, Math.max(0, spareAt(scale)));
}
