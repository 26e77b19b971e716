// Gives each card and bay its rectangle: those with a thread or a turn to come above, those that
// wait below.
import { range, sum } from "d3-array";
import { inset, type Rect } from "../paint/painter";
import { timerProcessor } from "../trace/page-data";
import type { Card, Plan } from "./plan";

export const pillHeight = 24;
export const pillGap = 5;
export const titleHeight = 28;
const margin = 16;
const gap = 10;
const padding = 9;
const headingHeight = 26;
const captionHeight = 15;
const widestSeat = 230;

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

interface Shelf {
  cards: Card[];
  height: number;
  /** Its share of any spare height. */
  stretch: number;
  hasHeading?: boolean;
}

function chunks<Item>(items: Item[], most: number): Item[][] {
  const size = Math.ceil(items.length / Math.ceil(items.length / Math.max(1, most)));
  return items.length ? range(0, items.length, size).map((at) => items.slice(at, at + size)) : [];
}

function shelve(plan: Plan, width: number, pillWidth: number): Shelf[] {
  const fit = (cardWidth: number) => Math.floor((width + gap) / (cardWidth + gap));
  const onePill = titleHeight + pillHeight + padding;
  const running = chunks<Card>(
    [plan.globalQueue, ...plan.processors, plan.threads],
    fit((plan.isCompact ? 116 : Math.max(pillWidth, 112)) + 2 * padding),
  );
  const all = [...plan.channels, ...plan.waits];
  const fitOneShelf = sum(all, (card) => appetite(card, pillWidth)[0] + gap) <= width + gap;
  const waiting = fitOneShelf
    ? [all]
    : [
        ...chunks<Card>(plan.channels, fit(2 * pillWidth + 110)),
        ...chunks<Card>(plan.waits, fit(pillWidth + 2 * padding)),
      ];
  return [
    ...running.map((cards, index) => ({
      cards,
      height: plan.isCompact ? onePill + 4 : onePill + pillHeight + 28,
      stretch: plan.isCompact ? 0 : 2,
      hasHeading: index === 0,
    })),
    ...waiting.map((cards, index) => {
      const hasChannel = cards[0].type === "channel";
      const isUsed = cards.some((card) => card.type !== "plain" || card.bay.peak > 1);
      return {
        cards,
        height: onePill + (hasChannel ? captionHeight + 4 : 0),
        stretch: isUsed ? 2 : 1,
        hasHeading: index === 0,
      };
    }),
  ];
}

/** A card's least width, and its share of the rest. */
function appetite(card: Card, pillWidth: number): [number, number] {
  if (card.type === "channel")
    return [2 * pillWidth + 110, card.senders.peak + card.receivers.peak > 8 ? 9 : 3];
  const least =
    (card.type === "plain" && card.bay.peak === 0
      ? card.title.length * 7.4 + 8
      : Math.max(pillWidth, 96)) +
    2 * padding;
  if (card.type === "processor") return [least, card.processors[0] === timerProcessor ? 0.5 : 4];
  return [least, 0.3 + Math.min(card.bay.peak, 6) / 2];
}

function furnish(layout: Layout, card: Card, rect: Rect, isCompact: boolean): void {
  layout.cards.set(card, rect);
  const body = {
    ...inset(rect, padding, 0),
    y: rect.y + titleHeight,
    height: rect.height - titleHeight - padding,
  };
  const below = (top: number) => ({ ...body, y: body.y + top, height: body.height - top });
  if (card.type === "plain") layout.bays[card.bay.index] = body;
  else if (card.type === "processor" && isCompact) {
    layout.bays[card.running.index] = below(4);
    layout.bays[card.queue.index] = {
      x: body.x + body.width - 46,
      y: rect.y + 4,
      width: 46,
      height: pillHeight,
    };
  } else if (card.type === "processor") {
    layout.bays[card.running.index] = inset(
      { ...body, width: Math.min(body.width, widestSeat), height: pillHeight + 10 },
      5,
    );
    layout.bays[card.queue.index] = below(pillHeight + 13 + captionHeight);
  } else {
    const row = below(captionHeight);
    const middle = Math.round(
      Math.max(76, Math.min(body.width * 0.3, body.width - 2 * layout.pillWidth - 16, 190)),
    );
    const side = Math.floor((body.width - middle) / 2) - 8;
    layout.bays[card.senders.index] = { ...row, width: side };
    layout.bays[card.receivers.index] = { ...row, x: row.x + row.width - side, width: side };
    layout.buffers[card.index] = {
      x: row.x + side + 8,
      y: row.y,
      width: middle,
      height: pillHeight,
    };
  }
}

function heightOf(shelves: Shelf[]): number {
  return sum(shelves, (shelf) => shelf.height + gap) + 2 * headingHeight + 2;
}

export function leastHeight(plan: Plan, width: number, pillWidth: number): number {
  return heightOf(shelve(plan, width - 2 * margin, pillWidth));
}

/** A scene with few goroutines is magnified, as far as that costs it no seats. */
function scaleFor(plan: Plan, width: number, height: number, pillWidth: number): number {
  if (plan.isCrowded) return 1;
  const fits = (scale: number) => {
    const shelves = shelve(plan, width / scale - 2 * margin, pillWidth);
    return (
      width / scale >= 760 && heightOf(shelves) + (shelves.length > 2 ? 0 : 60) <= height / scale
    );
  };
  return [1.75, 1.5, 1.25, 1.125].find(fits) ?? 1;
}

/** The layout is taller than `height` if the cards do not fit. */
export function layOut(plan: Plan, width: number, height: number, pillWidth: number): Layout {
  const scale = scaleFor(plan, width, height, pillWidth);
  width /= scale;
  height /= scale;
  const inner = width - 2 * margin;
  const shelves = shelve(plan, inner, pillWidth);
  const needed = heightOf(shelves);
  const spare = Math.max(0, height - needed) / sum(shelves, (shelf) => shelf.stretch);
  const layout: Layout = {
    width,
    height: Math.max(height, needed),
    scale,
    pillWidth,
    headings: [],
    cards: new Map(),
    bays: [],
    buffers: [],
  };

  let y = 4;
  for (const shelf of shelves) {
    if (shelf.hasHeading) {
      layout.headings.push({ x: margin + 2, y, width: inner - 4, height: headingHeight - 2 });
      y += headingHeight - 1;
    }
    const shelfHeight = Math.floor(shelf.height + spare * shelf.stretch);
    const isGrid = plan.isCompact && shelf.stretch === 0;
    const appetites = shelf.cards.map((card) => (isGrid ? [0, 1] : appetite(card, pillWidth)));
    const room = inner + gap - sum(appetites, ([least]) => least + gap);
    const shares = sum(appetites, ([, share]) => share);
    let x = margin;
    shelf.cards.forEach((card, index) => {
      const [least, share] = appetites[index];
      const right = x + least + (room * share) / shares;
      furnish(
        layout,
        card,
        {
          x: Math.round(x),
          y,
          width: Math.round(right) - Math.round(x),
          height: shelfHeight,
        },
        plan.isCompact,
      );
      x = right + gap;
    });
    y += shelfHeight + gap;
  }
  return layout;
}

export function captionAbove(rect: Rect): Rect {
  return { ...rect, y: rect.y - captionHeight - 2, height: captionHeight };
}
