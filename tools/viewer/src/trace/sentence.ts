// Says in plain words what a row means.
import { capitalised, count, duration } from "../format";
import { Kind, Reason, State, Wait } from "./page-data";
import type { Trace } from "./trace";

/** Our own words, a goroutine, or the traced program's words. */
export type Phrase = string | { goroutine: number } | { quoted: string };

function say(words: TemplateStringsArray, ...values: Phrase[]): Phrase[] {
  return words.flatMap((text, index) => [text, values[index] ?? ""]).filter((part) => part !== "");
}

const waits: Partial<Record<number, string>> = {
  [Wait.nilChannel]: "waits for ever on a nil channel",
  [Wait.select]: "waits in a select",
  [Wait.sleep]: "sleeps",
  [Wait.waitGroup]: "waits for a wait group",
  [Wait.mutex]: "waits for a mutex",
  [Wait.sharedMutex]: "waits for a shared mutex",
  [Wait.condition]: "waits on a condition variable",
  [Wait.once]: "waits for a once to finish",
  [Wait.semaphore]: "waits for a semaphore",
  [Wait.singleflight]: "waits for a shared call",
  [Wait.task]: "waits for a task",
  [Wait.network]: "waits for the network",
};

/** What a state row's goroutine does from then on, as a predicate. */
export function activity(trace: Trace, row: number): string {
  const { state, wait, channel, processor, thread, reason } = trace.rows;
  switch (row < 0 ? State.unknown : state[row]) {
    case State.runnable:
      return `is runnable, in ${trace.queueName(row)}`;
    case State.running:
      return `runs on ${trace.processorName(processor[row])}`;
    case State.waiting:
      if (wait[row] === Wait.send) return `waits to send on ${trace.channelName(channel[row])}`;
      if (wait[row] === Wait.receive)
        return `waits to receive from ${trace.channelName(channel[row])}`;
      return waits[wait[row]] ?? "waits";
    case State.detached:
      return `${reason[row] === Reason.blocking ? "is in a blocking call" : "goes on"} on ${trace.threadName(thread[row])}, with no processor`;
    case State.suspended:
      return `is suspended on ${trace.threadName(thread[row])} until a processor is free`;
    case State.ended:
      return "has ended";
    default:
      return row < 0 ? "has not appeared yet" : "is out of sight, since events were lost";
  }
}

function someone(goroutine: number): Phrase {
  return goroutine ? { goroutine } : "a plain thread";
}

function wakeUp(trace: Trace, row: number): Phrase[] {
  const { goroutine, actor, reason, channel, wait } = trace.rows;
  const who = someone(goroutine[row]);
  const waker = trace.isByTimer(row) ? "a timer" : someone(actor[row]);
  const on = trace.channelName(channel[row]);
  switch (reason[row]) {
    case Reason.spawn:
      return say`${waker} starts ${who}, which joins ${trace.queueName(row)}.`;
    case Reason.send:
      return say`${waker} wakes ${who} by sending on ${on}.`;
    case Reason.receive:
      return say`${waker} wakes ${who} by receiving from ${on}.`;
    case Reason.close:
      return say`${waker} wakes ${who} by closing ${on}.`;
    case Reason.select:
      return say`${waker} wakes ${who} from its select${channel[row] ? `, through ${on}` : ""}.`;
    case Reason.timer:
      return say`A timer fires and wakes ${who}${wait[row] === Wait.select ? " from its select" : ""}.`;
    case Reason.network:
      return say`The poller finds a descriptor ready and wakes ${who}.`;
    case Reason.lock:
      return say`${waker} wakes ${who} by ${wait[row] === Wait.condition ? "notifying the condition variable" : "releasing the lock"}.`;
    case Reason.cancel:
      return actor[row]
        ? say`${waker} wakes ${who} by cancelling its context.`
        : say`${who} wakes, because its context is cancelled.`;
    case Reason.finish:
      return say`${waker} finishes the work that ${who} waited for, and wakes it.`;
    default:
      return say`${waker} wakes ${who}.`;
  }
}

function requeue(trace: Trace, row: number): Phrase[] {
  const { goroutine, reason, source, processor } = trace.rows;
  const who = someone(goroutine[row]);
  const queue = trace.queueName(row);
  switch (reason[row]) {
    case Reason.steal:
      return say`${trace.processorName(processor[row])} has nothing to do, and steals ${who} from ${source[row] ? trace.processorName(source[row]) : "another"}.`;
    case Reason.yield:
      return say`${who} yields, and joins ${queue}.`;
    case Reason.preempt:
      return say`${who} has had its turn, and joins ${queue}.`;
    case Reason.blocking:
      return say`${who} is back from a blocking call, and joins ${queue}.`;
    default:
      return say`${who} moves to ${queue}.`;
  }
}

function stateChange(trace: Trace, row: number): Phrase[] {
  const { goroutine, state, reason, processor, thread } = trace.rows;
  const who = someone(goroutine[row]);
  const before = trace.previous[row];
  const where = trace.processorName(processor[row]);
  if (row <= trace.start) return say`${who} ${activity(trace, row)}.`;
  if (state[row] === State.runnable)
    return trace.isWake(row) ? wakeUp(trace, row) : requeue(trace, row);
  if (state[row] === State.ended) return say`${who} ends.`;
  if (state[row] === State.running && before >= 0) {
    let since = before;
    while (trace.previous[since] >= 0 && state[trace.previous[since]] === state[before])
      since = trace.previous[since];
    const spell = duration(trace.time[row] - trace.time[since]);
    if (state[before] === State.runnable)
      return say`${who} runs on ${where}, after ${spell} in a queue.`;
    if (state[before] === State.detached || state[before] === State.suspended) {
      return say`${who} gets ${where}, after ${spell} without one.`;
    }
  }
  if (state[row] === State.detached && processor[row]) {
    return reason[row] === Reason.blocking
      ? say`${who} blocks ${trace.threadName(thread[row])} in a call, so ${where} is freed for others.`
      : say`${who} has used up its time slice, so the monitor takes ${where} away.`;
  }
  return say`${who} ${activity(trace, row)}.`;
}

function operation(trace: Trace, row: number): Phrase[] {
  const { kind, goroutine, channel, value, extra } = trace.rows;
  const who =
    goroutine[row] || kind[row] === Kind.mark || kind[row] === Kind.make
      ? someone(goroutine[row])
      : "a plain thread or a timer";
  if (kind[row] === Kind.mark)
    return say`${who} leaves the mark ${{ quoted: trace.data.texts[value[row]] }}.`;
  const name = trace.channelName(channel[row]);
  const capacity = trace.data.channels.capacity[channel[row]];
  const fill = `${count(value[row])} of ${count(capacity)}`;
  switch (kind[row]) {
    case Kind.make:
      return say`${who} makes ${name}, with ${capacity ? `room for ${count(capacity)}` : "no buffer"}.`;
    case Kind.send:
      return extra[row]
        ? say`${who} sends on ${name}, straight to a waiting receiver.`
        : say`${who} sends on ${name}, which now holds ${fill}.`;
    case Kind.receive:
      if (!extra[row]) return say`${who} receives from ${name}, which now holds ${fill}.`;
      return capacity
        ? say`${who} receives from ${name}, and a waiting sender's value fills the gap.`
        : say`${who} receives from ${name}, straight from a waiting sender.`;
    default:
      return say`${who} closes ${name}.`;
  }
}

export function sentence(trace: Trace, row: number): Phrase[] {
  const phrases =
    trace.rows.kind[row] === Kind.state ? stateChange(trace, row) : operation(trace, row);
  if (typeof phrases[0] === "string") phrases[0] = capitalised(phrases[0]);
  return phrases;
}
