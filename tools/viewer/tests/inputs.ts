// Awkward texts, and traces and pages that are not whole.
import assert from "node:assert/strict";
import { statSync, truncateSync } from "node:fs";
import { test } from "node:test";
import {
  click,
  fill,
  load,
  nanoseconds,
  open,
  press,
  stepOf,
  stepUntil,
  text,
  texts,
} from "./browser";
import { altered, recordScene, recordSubject } from "./recordings";

const awkward = ["<img src=x onerror=alert(1)>", "</script><!--", "工人 🦫", "عامل"];

test("markup and any script stay text, wherever they are shown", async () => {
  const page = await open(
    recordSubject(["texts"], 1).page("--title", awkward[0], "--caption", awkward[1]),
  );
  assert.deepEqual(await texts(page, "#title, #caption"), awkward.slice(0, 2));
  assert.deepEqual((await texts(page, ".lane-goroutine")).slice(1, 3), awkward.slice(0, 2));
  assert.deepEqual(await texts(page, "#matches .stacked > div"), ["main", ...awkward]);
  await stepUntil(page, /main starts <img/);
  assert.ok((await texts(page, ".pill")).includes(awkward[0]));
  await fill(page, "#search", "工人");
  await press(page, "Enter");
  assert.equal(await text(page, "#selected-name"), awkward[2]);
  assert.deepEqual(await texts(page, "#history q"), [awkward[2]]);

  await click(page, "#tab-marks");
  assert.deepEqual((await texts(page, "#marks .stacked > div")).sort(), [...awkward].sort());
  assert.equal((await texts(page, "#regions tbody tr")).length, 8);
  await click(page, '#regions .stacked > div:has-text("<img")');
  assert.ok((await texts(page, ".span.region")).includes(awkward[0]));
  assert.equal(await text(page, "#selected-name"), awkward[0]);
  assert.equal(await page.locator("img").count(), 0);
});

test("a trace that was cut short says so", async () => {
  const recording = recordScene("spawn");
  assert.equal(await text(await open(recording.page()), "#notices"), "");
  truncateSync(recording.file, statSync(recording.file).size - 1);
  const page = await open(recording.page());
  assert.match(await text(page, "#notices"), /cut short/);
  assert.ok((await stepOf(page)).steps > 0);
});

test("lost events are counted, and their gap can be found", async () => {
  const losses = [
    { start: 1000, end: 9000, count: 1200 },
    { start: 20_000, end: 21_000, count: 34 },
  ];
  const page = await open(altered(recordScene("timeout").page(), (data) => (data.losses = losses)));
  assert.match(await text(page, "#notices"), /1,234 events were lost, in 2 gaps/);
  await press(page, "x");
  await click(page, "#notices button");
  assert.equal(nanoseconds(await text(page, "#clock")), 1000);
  assert.match(await text(page, "#timeline"), /1,200 events lost/);
});

test("a window starts with the states that its goroutines had, and keeps the trace's clock", async () => {
  const recording = recordScene("poller");
  const { time } = recording.edges().find((edge) => edge.reason === "network") ?? assert.fail();
  const page = await open(recording.page("--from", `${time - 1}ns`));
  assert.match(await text(page, "#notices"), /This page shows .* of a trace of/);
  assert.equal(await text(page, '.pill[data-bay="poller"]'), "reader");
  await stepUntil(page, /The poller/);
  assert.equal(nanoseconds(await text(page, "#clock")), time);
});

test("a timer is named as a starter, and a window knows that a channel was closed before it", async () => {
  const recording = recordSubject(["timer"], 1);
  const { time } = recording.edges().filter((edge) => edge.reason === "spawn")[1];
  const page = await open(recording.page("--from", `${time}ns`));
  await press(page, "ArrowRight");
  assert.match(await text(page, "#sentence"), /^A timer starts g\d+/);
  assert.ok((await texts(page, "[data-buffer]")).includes("closed, 1 of 2"));
});

test("a damaged page says what is wrong", async () => {
  const whole = recordScene("spawn").page();
  const complaint = async (file: string) =>
    (await load(file)).locator('#status:has-text("cannot be shown")').textContent();
  assert.match((await complaint(altered(whole, (data) => (data.version = 2)))) ?? "", /version 2/);
  assert.match(
    (await complaint(altered(whole, (data) => (data.rows.columns.kind.data = "AAAA")))) ?? "",
    /"kind" is damaged/,
  );
});
