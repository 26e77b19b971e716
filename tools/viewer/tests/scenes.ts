// What the gallery's pages show, against what `gort-trace export` says of the same traces.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  asWake,
  click,
  colourUnder,
  nanoseconds,
  numbersIn,
  open,
  press,
  stepUntil,
  text,
  texts,
  wakesIn,
  wakesOf,
} from "./browser";
import { recordScene, sceneNames, type Edge } from "./recordings";

/** A bay that some goroutine must visit, and what must be said on the way. */
const lessons: Record<string, [bay: RegExp, said: RegExp]> = {
  spawn: [/wait groups/, /main starts third/],
  stealing: [/processor 2/, /steals job \d from processor \d/],
  rendezvous: [/channel 1 (senders|receivers)/, /straight (to|from) a waiting/],
  full_buffer: [/channel 1 senders/, /now holds 2 of 2/],
  closing: [/channel 1 receivers/, /main wakes runner \d by closing channel 1/],
  selecting: [/select/, /main leaves the mark tea/],
  // On a busy machine the time can be up before main waits.
  timeout: [/processor 1/, /main leaves the mark gave up/],
  poller: [/poller/, /The poller .* wakes reader/],
  blocking_call: [/other threads/, /caller blocks thread \d+ in a call/],
  preemption: [/other threads/, /hog (has used up its time slice|is suspended)/],
  contention: [/locks/, /wakes teller \d by releasing the lock/],
  cancellation: [/select/, /main wakes left leaf 1 by cancelling/],
};

test("every scene has a lesson to check", () =>
  assert.deepEqual(sceneNames(), Object.keys(lessons)));

for (const [name, [bay, said]] of Object.entries(lessons)) {
  test(`stepping through ${name} shows each wake-up of its trace`, async () => {
    const recording = recordScene(name);
    const page = await open(recording.page());
    const steps = await page.evaluate(() => window.probe.walk());
    assert.deepEqual(wakesOf(steps.map((step) => step.sentence)), recording.edges().map(asWake));
    for (const { sentence, pills } of steps) {
      const queued = pills.filter((pill) => pill.bay.endsWith("queue"));
      for (const { to } of wakesOf([sentence])) {
        assert.ok(
          queued.some((pill) => pill.id === to || pill.count > 1),
          `no queue holds it after: ${sentence.words}`,
        );
      }
    }
    assert.match(steps.flatMap((step) => step.pills.map((pill) => pill.bay)).join(), bay);
    assert.match(steps.map((step) => step.sentence.words).join("\n"), said);
    assert.deepEqual(steps.at(-1)?.pills, []);
  });
}

test("a selected goroutine has its history, and the chain of those who woke it", async () => {
  const recording = recordScene("contention");
  const edges = recording.edges();
  const page = await open(recording.page());
  await press(page, "End");
  await click(page, '#matches tr:has-text("main")');
  assert.equal(await text(page, "#selected-name"), "main");

  const main = edges[0].to;
  assert.deepEqual(
    await wakesIn(page, "#history li"),
    edges.filter((edge) => edge.to === main).map(asWake),
  );
  const chain: Edge[] = [];
  for (const edge of [...edges].reverse())
    if (edge.to === (chain.length ? chain.at(-1)?.from : main)) chain.push(edge);
  assert.ok(chain.length >= 4);
  assert.deepEqual(await wakesIn(page, "#chain li"), chain.slice(0, 8).map(asWake));

  await click(page, "#chain li:nth-child(2) small");
  assert.deepEqual(await wakesIn(page, "#sentence"), [asWake(chain[1])]);
  await click(page, `.pill[data-id="${chain[1].to}"]`);
  assert.equal(await text(page, "#selected-name"), chain[1].to_name);
  assert.match(await text(page, "#selected-now"), /is runnable/);
});

test("a buffer fills, pills have their reason's colour, and the tables add up", async () => {
  const page = await open(recordScene("full_buffer").page());
  await stepUntil(page, /producer waits to send/);
  assert.equal(await text(page, "[data-buffer]"), "2 of 2");
  await stepUntil(page, /producer runs/);
  assert.equal(await colourUnder(page, '.pill:has-text("producer")'), "#0072b2");

  await click(page, "#tab-channels");
  const [name, sends, receives, full] = await texts(page, "#channels td");
  assert.match(name, /holds 2.*full_buffer\.cpp/);
  assert.deepEqual([sends, receives], ["5", "5"]);
  assert.ok(nanoseconds(full) > 0);

  await click(page, "#tab-time");
  const totals = (await texts(page, "#times td:last-child")).map(nanoseconds);
  assert.deepEqual(
    totals,
    [...totals].sort((one, other) => other - one),
  );
  const times = await texts(page, "#times td");
  const sending = times.findIndex((cell) => cell.startsWith("Waiting: send"));
  await click(page, "#tab-goroutines");
  await click(page, '#matches tr:has-text("producer")');
  const parks = (await texts(page, "#history li")).filter((entry) =>
    entry.includes("waits to send"),
  );
  assert.deepEqual(numbersIn(times[sending + 1]), [parks.length]);
});
