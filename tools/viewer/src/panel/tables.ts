// The tabs that sum up the whole trace.
import { element } from "../dom";
import { capitalised, count, duration } from "../format";
import { badge, clockText, siteLabel } from "../frame/phrases";
import type { Session } from "../session";
import { State } from "../trace/page-data";
import { gauged, numbers, section, stacked, table, type TableColumn } from "./table";

function counted(title: string, value: (item: number) => number): TableColumn {
  return { title, value, cell: (item) => count(value(item)) };
}

function timed(title: string, value: (item: number) => number, longest: number): TableColumn {
  return {
    title,
    value,
    cell: (item) => gauged(duration(value(item)), value(item) / Math.max(1, longest)),
  };
}

export function timeTab(session: Session): HTMLElement[] {
  const { trace } = session;
  const { times, delays, names } = trace.data;
  const doing = (item: number) => {
    const { state, wait, site, startSite } = times[item];
    const what = element(
      "span",
      "",
      capitalised(state === State.waiting ? `waiting: ${names.waits[wait]}` : names.states[state]),
    );
    if (site) what.append(" ", siteLabel(trace, site));
    return stacked(what, "started at ", siteLabel(trace, startSite));
  };
  const delayed = (item: number) => {
    const { goroutine, reason, start } = delays[item];
    return element(
      "div",
      "with-badge",
      badge(trace, reason),
      stacked(element("bdi", "", trace.goroutineName(goroutine)), `at ${clockText(trace, start)}`),
    );
  };
  const showDelay = (item: number) => {
    const { goroutine, start, duration: length, row } = delays[item];
    session.showSpell(start, start + length, row);
    session.select(goroutine);
  };
  return [
    section(
      "times",
      "Where time went",
      times.length
        ? table(numbers(0, times.length), [
            { title: "Goroutines were", cell: doing },
            counted("Times", (item) => times[item].count),
            timed("In all", (item) => times[item].total, times[0].total),
          ])
        : "No goroutine lived in this trace.",
    ),
    section(
      "delays",
      "Longest waits for a processor",
      delays.length
        ? table(
            numbers(0, delays.length),
            [
              { title: "Goroutine", cell: delayed },
              timed("Delay", (item) => delays[item].duration, delays[0].duration),
            ],
            showDelay,
          )
        : "No goroutine waited for one.",
    ),
  ];
}

export function channelsTab({ trace }: Session): HTMLElement[] {
  const { site, capacity, sends, receives, fullTime, emptyTime, length } = trace.data.channels;
  const buffered = (title: string, times: ArrayLike<number>): TableColumn => {
    const column = timed(title, (channel) => times[channel], trace.data.duration);
    return { ...column, cell: (channel) => (capacity[channel] ? column.cell(channel) : "–") };
  };
  const columns = [
    {
      title: "Channel",
      cell: (channel: number) =>
        stacked(
          `#${channel} · ${capacity[channel] ? `holds ${count(capacity[channel])}` : "no buffer"}`,
          siteLabel(trace, site[channel]),
        ),
    },
    counted("Sends", (channel) => sends[channel]),
    counted("Receives", (channel) => receives[channel]),
    buffered("Full", fullTime),
    buffered("Empty", emptyTime),
  ];
  return [
    section(
      "channels",
      "Channels",
      length > 1 ? table(numbers(1, length), columns) : "No channel was used.",
    ),
  ];
}

export function marksTab(session: Session): HTMLElement[] {
  const { trace } = session;
  const { marks, regions, texts } = trace.data;
  const named = (text: number, goroutine: number, site: number) =>
    stacked(
      element("bdi", "", texts[text]),
      element("bdi", "", goroutine ? trace.goroutineName(goroutine) : "plain thread"),
      ...(site ? [" · ", siteLabel(trace, site)] : []),
    );
  const at = (value: (item: number) => number): TableColumn => ({
    title: "At",
    value,
    cell: (item) => clockText(trace, value(item)),
  });
  const lengthOf = (region: number) => regions.end[region] - regions.start[region];
  const longestFirst = numbers(0, regions.length).sort(
    (one, other) => lengthOf(other) - lengthOf(one),
  );
  const showRegion = (region: number) => {
    session.showSpell(regions.start[region], regions.end[region]);
    session.select(regions.goroutine[region]);
  };
  return [
    section(
      "marks",
      "Marks",
      marks.length
        ? table(
            numbers(0, marks.length),
            [
              {
                title: "Mark",
                cell: (item) => named(marks[item].text, marks[item].goroutine, marks[item].site),
              },
              at((item) => marks[item].time),
            ],
            (item) => session.jump(marks[item].row),
          )
        : "The program left no marks.",
    ),
    section(
      "regions",
      "Regions",
      regions.length
        ? table(
            longestFirst,
            [
              {
                title: "Region",
                cell: (item) =>
                  named(regions.text[item], regions.goroutine[item], regions.site[item]),
              },
              at((item) => regions.start[item]),
              timed("Took", lengthOf, lengthOf(longestFirst[0])),
            ],
            showRegion,
          )
        : "The program named no regions.",
    ),
  ];
}
