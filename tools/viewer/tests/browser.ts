// Drives the one browser, and reads what a page shows.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, type Browser, type BrowserContextOptions, type Page } from "playwright-core";
import { installProbe, type Pill, type Sentence } from "./in-page";
import type { Edge } from "./recordings";

function findChromium(): string {
  const candidates = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((directory) =>
      ["chromium", "chromium-browser", "google-chrome"].map((name) => join(directory, name)),
    );
  const found = process.env.GORT_CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!found) throw new Error("there is no chromium on PATH; install it, or set GORT_CHROMIUM");
  return found;
}

let browser: Browser | undefined;
let shared: Page | undefined;
const complaints: string[] = [];
after(() => browser?.close());
afterEach(() => assert.deepEqual(complaints.splice(0), []));

/** A tab that fails its test on any error, dialog or request for something beyond the page. */
export async function newTab(options: BrowserContextOptions = {}): Promise<Page> {
  browser ??= await chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--enable-unsafe-swiftshader", "--disable-quic"],
  });
  const page = await browser.newPage({
    viewport: { width: 1200, height: 760 },
    reducedMotion: "reduce",
    offline: true,
    ...options,
  });
  page.setDefaultTimeout(60_000);
  await page.addInitScript(installProbe);
  page.on("pageerror", (error) => complaints.push(error.stack ?? error.message));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));
  page.on("dialog", (dialog) => {
    complaints.push(dialog.message());
    void dialog.dismiss();
  });
  return page;
}

export async function load(file: string, tab?: Page, fragment = ""): Promise<Page> {
  const page = tab ?? (shared ??= await newTab());
  await page.goto(pathToFileURL(file).href + fragment);
  return page;
}

export async function open(file: string, tab?: Page, fragment = ""): Promise<Page> {
  const page = await load(file, tab, fragment);
  await page.waitForFunction(
    () => !document.getElementById("status")?.textContent.startsWith("Opening"),
  );
  assert.deepEqual(await texts(page, "#status"), []);
  await settle(page);
  return page;
}

/** Waits until the page has drawn what it was asked to. */
export async function settle(page: Page): Promise<void> {
  await page.evaluate(() => new Promise(requestAnimationFrame));
}

export async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
  await settle(page);
}

export async function click(page: Page, selector: string): Promise<void> {
  await page.locator(selector).first().click();
  await settle(page);
}

export async function fill(page: Page, selector: string, value: string | number): Promise<void> {
  await page.fill(selector, String(value));
  await settle(page);
}

export function texts(page: Page, selector: string): Promise<string[]> {
  return page.evaluate(
    (wanted) => [...document.querySelectorAll(wanted)].map((node) => node.textContent),
    selector,
  );
}

export async function text(page: Page, selector: string): Promise<string> {
  return (await texts(page, selector)).join("\n");
}

export async function stepOf(page: Page): Promise<{ step: number; steps: number }> {
  const [step, steps] = numbersIn(await text(page, "#step"));
  return { step, steps };
}

export function numbersIn(words: string): number[] {
  return (words.match(/\d[\d,.]*/g) ?? []).map((digits) => Number(digits.replaceAll(",", "")));
}

export function nanoseconds(words: string): number {
  const [, digits, unit] =
    /([\d.]+) (ns|µs|ms|s)/.exec(words) ?? assert.fail(`no time in "${words}"`);
  return Math.round(Number(digits) * 1000 ** ["ns", "µs", "ms", "s"].indexOf(unit));
}

export type Wake = Pick<Edge, "time" | "from" | "to" | "reason" | "site">;

export function asWake({ time, from, to, reason, site }: Edge): Wake {
  return { time, from, to, reason, site };
}

/** The starts and wake-ups that some sentences tell of. */
export function wakesOf(sentences: Sentence[]): Wake[] {
  return sentences
    .filter(({ words }) => / (starts|wakes)\b/.test(words))
    .map(({ when, ids, reason, site }) => ({
      time: nanoseconds(when),
      from: ids.at(-2) ?? null,
      to: ids[ids.length - 1],
      reason,
      site,
    }));
}

export async function wakesIn(page: Page, selector: string): Promise<Wake[]> {
  return wakesOf(await page.evaluate((wanted) => window.probe.sentences(wanted), selector));
}

export function pills(page: Page): Promise<Pill[]> {
  return page.evaluate(() => window.probe.pills());
}

export async function boxOf(page: Page, selector: string) {
  return (
    (await page.locator(selector).first().boundingBox()) ?? assert.fail(`${selector} is hidden`)
  );
}

/** The canvas's colour, as #rrggbb, under an element's middle, or level with another's. */
export async function colourUnder(page: Page, selector: string, level = selector): Promise<string> {
  const [across, down] = [await boxOf(page, selector), await boxOf(page, level)];
  return page.evaluate(
    ([x, y]) => {
      const canvas = document.elementFromPoint(x, y)?.closest(".picture")?.querySelector("canvas");
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      if (!canvas || !copy) throw new Error("no canvas");
      const { left, top } = canvas.getBoundingClientRect();
      copy.drawImage(canvas, Math.round(left - x), Math.round(top - y));
      const [red, green, blue] = copy.getImageData(0, 0, 1, 1).data;
      return `#${((red << 16) | (green << 8) | blue).toString(16).padStart(6, "0")}`;
    },
    [across.x + across.width / 2, down.y + down.height / 2],
  );
}

/** Steps on to the next sentence that matches. */
export async function stepUntil(page: Page, wanted: RegExp): Promise<void> {
  await page.evaluate((until) => window.probe.walk(until), wanted.source);
  await press(page, "ArrowLeft");
  await press(page, "ArrowRight");
  assert.match(await text(page, "#sentence"), wanted);
}
