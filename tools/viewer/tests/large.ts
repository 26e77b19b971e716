// GORT_VIEWER_REQUESTS=450000 makes this a trace of over 5,000,000 events. Times are only reported.
import assert from "node:assert/strict";
import { test } from "node:test";
import { median } from "d3-array";
import { click, fill, numbersIn, open, pills, press, stepOf, text, texts } from "./browser";
import { recordSubject } from "./recordings";

const requests = process.env.GORT_VIEWER_REQUESTS ?? "2000";

test("thousands of goroutines become a few stacks, which count them all", async (context) => {
  const file = recordSubject(["server", requests]).page();
  const began = performance.now();
  const page = await open(file);
  context.diagnostic(
    `${await text(page, "#facts")}: opened in ${Math.round(performance.now() - began)} ms`,
  );

  await press(page, "]");
  assert.match(await text(page, "#sentence"), /all are ready/);
  const atMark = await pills(page);
  assert.equal(
    atMark.reduce((total, pill) => total + pill.count, 0),
    3001,
  );
  assert.ok(atMark.some((pill) => /^[\d,]{5} × worker$/.test(pill.text)));

  const { steps } = await stepOf(page);
  const scrubs: number[] = [];
  for (const share of [0.9, 0.2, 0.7, 0.4, 0.5]) {
    const asked = performance.now();
    await fill(page, "#scrubber", Math.round(steps * share));
    scrubs.push(performance.now() - asked);
    const shown = await pills(page);
    assert.ok(shown.length < 60);
    const [active, waiting] = (await texts(page, ".heading + .note")).map(numbersIn);
    assert.equal(
      shown.reduce((total, pill) => total + pill.count, 0),
      active.reduce((total, count) => total + count, waiting[0]),
    );
  }
  context.diagnostic(`scrubbed in ${Math.round(median(scrubs) ?? 0)} ms`);

  assert.ok((await texts(page, ".lane")).length < 40);
  await fill(page, "#search", "worker");
  assert.equal(await text(page, "#match-count"), "3,000 of 3,002 goroutines");
  await click(page, "#tab-channels");
  const totals = (await texts(page, "#channels td:is(:nth-child(2), :nth-child(3))")).flatMap(
    numbersIn,
  );
  assert.deepEqual(totals, new Array(4).fill(Number(requests)));
  await click(page, "#tab-time");
  const [name] = await texts(page, "#delays .stacked > div");
  await click(page, "#delays tbody tr");
  assert.equal(await text(page, "#selected-name"), name);
  assert.match(await text(page, "#selected-now"), /is (runnable|suspended)/);
});
