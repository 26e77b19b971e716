import assert from "node:assert/strict";
import { test } from "node:test";
import {
  boxOf,
  click,
  colourUnder,
  fill,
  nanoseconds,
  newTab,
  open,
  pills,
  press,
  settle,
  stepOf,
  stepUntil,
  text,
  texts,
} from "./browser";
import { recordScene } from "./recordings";

declare global {
  interface Window {
    drawings: number;
  }
}

test("it plays at its speed and frame rate, pauses, and draws nothing while still", async () => {
  const page = await newTab({ reducedMotion: "no-preference" });
  await page.clock.install({ time: 0 });
  await page.addInitScript(() => {
    window.drawings = 0;
    WebGL2RenderingContext.prototype.drawArrays = () => void window.drawings++;
  });
  await open(recordScene("cancellation").page("--fps", "10"), page);
  await page.clock.pauseAt(3_600_000);
  const drawingsIn = async (milliseconds: number) => {
    await page.evaluate(() => (window.drawings = 0));
    await page.clock.runFor(milliseconds);
    return page.evaluate(() => window.drawings);
  };

  await page.keyboard.press("+");
  await page.keyboard.press("Space");
  await page.clock.runFor(250);
  const midway = await boxOf(page, ".pill");
  await page.clock.runFor(200);
  assert.notDeepEqual(await boxOf(page, ".pill"), midway, "the first goroutine travels");
  const drawings = await drawingsIn(1800);
  assert.ok(drawings > 10 && drawings <= 19, `${drawings} drawings in 1.8 s at 10 a second`);
  assert.equal((await stepOf(page)).step, 5);

  await page.keyboard.press("Space");
  await page.clock.runFor(1000);
  assert.equal(await drawingsIn(5000), 0);
  assert.equal((await stepOf(page)).step, 5);

  await page.selectOption("#speed", "100");
  await page.keyboard.press("Space");
  await page.clock.runFor(2000);
  const { step, steps } = await stepOf(page);
  assert.equal(step, steps);
  assert.equal(await page.getAttribute("#play", "aria-label"), "Play");
  await page.context().close();
});

test("a step looks the same from either side, from the slider, and from its address", async () => {
  const file = recordScene("closing").page();
  const page = await open(file);
  const look = async () => [
    await text(page, "#sentence"),
    (await pills(page)).map((pill) => `${pill.text} in ${pill.bay}`).sort(),
  ];
  await stepUntil(page, /by closing/);
  const { step } = await stepOf(page);
  const forwards = await look();
  assert.equal(await text(page, "[data-buffer]"), "closed");

  await press(page, "End");
  await fill(page, "#scrubber", step + 1);
  await press(page, "ArrowLeft");
  assert.deepEqual(await look(), forwards);
  await page.waitForURL(new RegExp(`#step=${step}$`));
  await page.goto("about:blank");
  await open(file, page, `#step=${step}`);
  assert.deepEqual(await look(), forwards);
  await press(page, "Home");
  assert.equal(await text(page, "[data-buffer]"), "not made yet");
});

test("the timeline shares the cursor, selects, zooms and pans", async () => {
  const page = await open(recordScene("spawn").page());
  const span = '#timeline .span:has-text("main")';
  const { x, y, width, height } = await boxOf(page, span);
  assert.equal(await colourUnder(page, span), "#009e73");
  await page.mouse.move(x + 3, y + height / 2);
  assert.match(await text(page, "#tip"), /^main runs on processor 1 · /);
  await page.mouse.click(x + 3, y + height / 2);
  await settle(page);
  assert.equal(await text(page, "#selected-name"), "main");
  assert.match(await text(page, "#sentence"), /^main runs on processor 1/);
  assert.ok(Math.abs((await boxOf(page, "#cursor")).x - x) <= 2);

  await press(page, "w");
  const zoomed = await boxOf(page, span);
  assert.ok(Math.abs(zoomed.width - 2 * width) <= 4, `${width} became ${zoomed.width}`);
  await page.mouse.down();
  await page.mouse.move(x + 43, y + height / 2);
  await page.mouse.up();
  await settle(page);
  assert.ok(Math.abs((await boxOf(page, span)).x - zoomed.x - 40) <= 1);

  await press(page, "0", "x");
  const ticks = (await texts(page, ".tick")).slice(1).map(nanoseconds);
  assert.deepEqual(
    ticks,
    ticks.map((_, index) => ticks[0] * (index + 1)),
  );
  await press(page, ",");
  assert.match(await text(page, "#sentence"), /^(main moves|A plain thread starts main)/);
});

test("the arrow from a selected goroutine's waker is drawn in ink", async () => {
  const page = await open(recordScene("spawn").page());
  await stepUntil(page, /main starts second/);
  const onTheWay = () => colourUnder(page, "#cursor", '.lane:has-text("first")');
  const ink = "#1a202b";
  assert.notEqual(await onTheWay(), ink);
  await click(page, '.pill:has-text("second")');
  assert.equal(await onTheWay(), ink);
});

test("search finds goroutines by name, id and site, and marks can be jumped to", async () => {
  const recording = recordScene("selecting");
  const page = await open(recording.page());
  const found = async (query: string | number) => {
    await fill(page, "#search", query);
    const listed = await texts(page, "#matches .stacked > div");
    assert.deepEqual(await texts(page, ".lane-goroutine"), listed);
    return listed;
  };
  const start = recording.edges().find((edge) => edge.to_name === "tea maker") ?? assert.fail();
  assert.deepEqual(await found("MAKER"), ["tea maker", "coffee maker"]);
  assert.deepEqual(await found(`g${start.to}`), ["tea maker"]);
  assert.deepEqual(await found(start.site ?? ""), ["tea maker"]);
  assert.deepEqual(await found("nobody"), []);

  await press(page, "Escape", "]");
  const first = await text(page, "#sentence");
  assert.match(first, /^main leaves the mark/);
  await click(page, "#tab-marks");
  await click(page, "#marks tbody tr:nth-child(2)");
  assert.match(await text(page, "#sentence"), first.includes("tea") ? /mark coffee/ : /mark tea/);
  await click(page, ".flag");
  assert.equal(await text(page, "#sentence"), first);
});

test("it follows the system's theme, and draws without WebGL too", async () => {
  const page = await newTab({ colorScheme: "dark" });
  await page.addInitScript(() => {
    const original = Reflect.get(HTMLCanvasElement.prototype, "getContext");
    Reflect.set(
      HTMLCanvasElement.prototype,
      "getContext",
      function (this: HTMLCanvasElement, kind: string) {
        return kind === "2d" ? original.call(this, kind) : null;
      },
    );
  });
  await open(recordScene("spawn").page(), page, "#step=3");
  const card = '.title:has-text("Processor 1")';
  assert.equal(await colourUnder(page, card), "#191d26");
  await press(page, "t");
  assert.equal(await colourUnder(page, card), "#ffffff");
  await press(page, "?");
  assert.match(await text(page, "#help[open] pre"), /twgl\.js.*Permission is hereby granted/s);
  await page.context().close();
});
