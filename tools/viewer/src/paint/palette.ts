// Colours are 0xRRGGBB, and always opaque. The style sheet defines them, once for each theme.
import { Reason } from "../trace/page-data";

export type Colour = number;

/**
 * No sixteen colours are safe for colour-blind people, so related reasons share one of Okabe and
 * Ito's eight, and an icon tells them apart.
 */
export const families = {
  start: [Reason.spawn],
  message: [Reason.send, Reason.receive, Reason.select],
  stop: [Reason.close, Reason.cancel],
  timer: [Reason.timer],
  network: [Reason.network],
  sync: [Reason.lock, Reason.finish],
  monitor: [Reason.preempt, Reason.blocking],
  queue: [Reason.steal, Reason.yield, Reason.globalQueue],
  other: [Reason.other],
};

export const familyOf: string[] = [];
for (const [family, reasons] of Object.entries(families))
  for (const reason of reasons) familyOf[reason] = family;

const surfaces = ["page", "card", "well", "line", "faint", "muted", "ink", "accent"] as const;
export type Palette = Record<(typeof surfaces)[number], Colour> & {
  reasons: Colour[];
  /** The same for thin lines, on which pale colours would get lost. */
  strokes: Colour[];
};

const palettes = new Map<string | undefined, Palette>();

export function currentPalette(): Palette {
  const root = document.documentElement;
  let palette = palettes.get(root.dataset.theme);
  if (!palette) {
    const style = getComputedStyle(root);
    const read = (name: string) => {
      const digits = style.getPropertyValue(`--${name}`).trim().slice(1);
      return parseInt(digits.length === 3 ? digits.replace(/./g, "$&$&") : digits, 16);
    };
    const reasons = familyOf.map(read);
    palette = {
      ...Object.fromEntries(surfaces.map((name) => [name, read(name)])),
      reasons,
      strokes: reasons.map((colour) =>
        mix(colour, read("ink"), luminance(colour) > 0.6 ? 0.3 : 0.1),
      ),
    } as Palette;
    palettes.set(root.dataset.theme, palette);
  }
  return palette;
}

/** `share` of the way from one colour to another. */
export function mix(from: Colour, to: Colour, share: number): Colour {
  const channel = (shift: number) =>
    Math.round(((from >> shift) & 255) * (1 - share) + ((to >> shift) & 255) * share) << shift;
  return channel(16) | channel(8) | channel(0);
}

export function css(colour: Colour): string {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

function luminance(colour: Colour): number {
  const linear = (shift: number) => (((colour >> shift) & 255) / 255) ** 2.2;
  return 0.2126 * linear(16) + 0.7152 * linear(8) + 0.0722 * linear(0);
}

/** Black or white, whichever contrasts more. */
export function inkOn(colour: Colour): Colour {
  return luminance(colour) > 0.18 ? 0 : 0xffffff;
}
