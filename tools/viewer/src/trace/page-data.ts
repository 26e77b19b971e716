// Reads what `gort-trace view` embeds. tools/trace/page-data.md is the contract.

export const Kind = { state: 0, make: 1, send: 2, receive: 3, close: 4, mark: 5 } as const;
export const State = {
  unknown: 0,
  runnable: 1,
  running: 2,
  waiting: 3,
  detached: 4,
  suspended: 5,
  ended: 6,
} as const;
export const Place = {
  nowhere: 0,
  queue: 1,
  globalQueue: 2,
  processor: 3,
  channel: 4,
  select: 5,
  timer: 6,
  poller: 7,
  lock: 8,
  otherWait: 9,
  thread: 10,
} as const;
export const Reason = {
  spawn: 0,
  send: 1,
  receive: 2,
  close: 3,
  select: 4,
  timer: 5,
  network: 6,
  lock: 7,
  cancel: 8,
  yield: 9,
  steal: 10,
  preempt: 11,
  blocking: 12,
  finish: 13,
  globalQueue: 14,
  other: 15,
} as const;
export const Wait = {
  send: 2,
  receive: 3,
  nilChannel: 4,
  select: 5,
  sleep: 6,
  waitGroup: 7,
  mutex: 8,
  sharedMutex: 9,
  condition: 10,
  once: 11,
  semaphore: 12,
  singleflight: 13,
  task: 14,
  network: 15,
} as const;

/** The extra processor that runs timers behind hogs. */
export const timerProcessor = 1025;

const arrayTypes = { u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, f64: Float64Array };
export type Column = Uint8Array | Uint16Array | Uint32Array | Float64Array;

interface PackedTable {
  length: number;
  columns: Partial<Record<string, { type: keyof typeof arrayTypes; data: string }>>;
}

const columnNames = {
  rows: [
    "delta",
    "kind",
    "goroutine",
    "state",
    "place",
    "processor",
    "thread",
    "reason",
    "wait",
    "site",
    "actor",
    "source",
    "channel",
    "value",
    "extra",
  ],
  goroutines: ["id", "name", "parent", "parentId", "startSite"],
  channels: [
    "site",
    "capacity",
    "initialFill",
    "wasClosed",
    "sends",
    "receives",
    "fullTime",
    "emptyTime",
  ],
  regions: ["start", "end", "goroutine", "thread", "text", "site", "depth"],
} as const;
type TableName = keyof typeof columnNames;
export type Table<Name extends TableName> = Record<(typeof columnNames)[Name][number], Column> & {
  length: number;
};

export interface Facts {
  version: number;
  title: string;
  caption: string;
  fps: number;
  program: string;
  pid: number;
  startedAt: number;
  processors: number;
  windowStart: number;
  duration: number;
  traceDuration: number;
  events: number;
  truncated: boolean;
  losses: { start: number; end: number; count: number }[];
  names: Record<"states" | "reasons" | "waits", string[]>;
  sites: { file: string; line: number; function: string }[];
  texts: string[];
  threads: number[];
  initialRows: number;
  marks: { row: number; time: number; goroutine: number; text: number; site: number }[];
  times: {
    startSite: number;
    state: number;
    wait: number;
    site: number;
    total: number;
    count: number;
  }[];
  delays: { row: number; goroutine: number; start: number; duration: number; reason: number }[];
}

export type PageData = Facts & { [Name in TableName]: Table<Name> };

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const native = Uint8Array as { fromBase64?: (text: string) => Uint8Array<ArrayBuffer> };
  if (native.fromBase64) return native.fromBase64(text);
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

async function unpackColumn(table: PackedTable, name: string): Promise<Column> {
  const packed = table.columns[name];
  if (!packed) throw new Error(`the column "${name}" is missing`);
  const column = new arrayTypes[packed.type](table.length);
  const bytes = new Uint8Array(column.buffer);
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  const reader = inflater.readable.getReader();
  let size = 0;
  const drain = async () => {
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      bytes.set(part.value, size);
      size += part.value.length;
    }
  };
  try {
    await Promise.all([writer.write(fromBase64(packed.data)), writer.close(), drain()]);
  } catch (cause) {
    throw new Error(`the column "${name}" is damaged`, { cause });
  }
  if (size !== bytes.length) throw new Error(`the column "${name}" is too short`);
  return column;
}

export async function unpack(json: string): Promise<PageData> {
  const packed = JSON.parse(json) as Facts & Record<TableName, PackedTable>;
  if (packed.version !== 1) throw new Error(`its data has version ${packed.version}, not 1`);
  const table = async <Name extends TableName>(name: Name) => {
    const columns: [string, Column | number][] = [["length", packed[name].length]];
    for (const column of columnNames[name])
      columns.push([column, await unpackColumn(packed[name], column)]);
    return Object.fromEntries(columns) as Table<Name>;
  };
  return {
    ...packed,
    rows: await table("rows"),
    goroutines: await table("goroutines"),
    channels: await table("channels"),
    regions: await table("regions"),
  };
}
