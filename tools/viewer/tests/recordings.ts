// Traces real programs, and asks `gort-trace` for their pages and for what the pages should show.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after } from "node:test";
import type { Facts } from "../src/trace/page-data";

const [command, gallery, subject] = process.argv.slice(2);
const directory = mkdtempSync(join(tmpdir(), "gort-viewer-"));
after(() => rmSync(directory, { recursive: true }));

export interface Edge {
  time: number;
  from: number | null;
  from_name: string | null;
  to: number;
  to_name: string | null;
  reason: string;
  site: string | null;
}

function run(program: string, words: string[], env = process.env): string {
  return execFileSync(program, words, {
    env,
    encoding: "utf8",
    timeout: 120_000,
    maxBuffer: 2 ** 28,
  });
}

let files = 0;
const newFile = (extension: string) => join(directory, `${files++}.${extension}`);

export class Recording {
  readonly file = newFile("trace");

  constructor(program: string, words: string[], processors = 2) {
    run(program, words, { ...process.env, GORT_TRACE: this.file, GORT_PROCS: String(processors) });
  }

  page(...options: string[]): string {
    const page = newFile("html");
    run(command, ["view", this.file, "--quiet", "-o", page, ...options]);
    return page;
  }

  /** Sites are without their directories, as the viewer shows them. */
  edges(): Edge[] {
    const lines = run(command, ["export", this.file, "--quiet", "--format", "edges"])
      .trim()
      .split("\n");
    return lines
      .map((line) => JSON.parse(line) as Edge)
      .map((edge) => ({ ...edge, site: edge.site && basename(edge.site) }));
  }
}

export const sceneNames = () =>
  run(gallery, ["--list"])
    .trim()
    .split("\n")
    .map((line) => line.split("\t")[0]);
export const recordScene = (name: string) => new Recording(gallery, [name]);
export const recordSubject = (words: string[], processors?: number) =>
  new Recording(subject, words, processors);

type Embedded = Facts & { rows: { columns: Record<string, { data: string }> } };

/** A copy of a page with other data, for what no program brings about cheaply. */
export function altered(page: string, change: (data: Embedded) => void): string {
  const copy = newFile("html");
  const text = readFileSync(page, "utf8").replace(
    /(?<=id="gort-trace-data">).*?(?=<\/script>)/s,
    (json) => {
      const data = JSON.parse(json) as Embedded;
      change(data);
      return JSON.stringify(data);
    },
  );
  writeFileSync(copy, text);
  return copy;
}
