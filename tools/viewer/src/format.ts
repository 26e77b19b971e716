const units = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
] as const;
const grouped = new Intl.NumberFormat("en");

function unitFor(nanoseconds: number) {
  return units.find(([size]) => nanoseconds >= size * 0.9995) ?? units[3];
}

/** A length of time, to three figures. */
export function duration(nanoseconds: number): string {
  const [size, unit] = unitFor(nanoseconds);
  const value = nanoseconds / size;
  return `${value >= 100 || size === 1 ? count(Math.round(value)) : value.toPrecision(3)} ${unit}`;
}

/** A moment, with the figures that tell it from one `resolution` later. */
export function moment(nanoseconds: number, resolution = 1): string {
  const [size, unit] = unitFor(nanoseconds);
  const decimals = Math.ceil(Math.log10(size / Math.max(1, resolution)) - 1e-9);
  return `${(nanoseconds / size).toFixed(Math.max(0, decimals))} ${unit}`;
}

export function count(value: number): string {
  return grouped.format(value);
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
