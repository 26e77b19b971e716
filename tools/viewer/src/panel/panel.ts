// The panel at the side, and its list of goroutines.
import { byId, changeDetector, element } from "../dom";
import { count, duration, plural } from "../format";
import { siteLabel } from "../frame/phrases";
import type { Session } from "../session";
import { addInspector } from "./inspector";
import { gauged, stacked, table } from "./table";
import { channelsTab, marksTab, timeTab } from "./tables";

function addGoroutineList(session: Session): void {
  const { trace } = session;
  const { startSite, length } = trace.data.goroutines;
  const longest = trace.runningTime.reduce((most, time) => Math.max(most, time), 1);
  const search = byId("search", HTMLInputElement);
  search.addEventListener("input", () => session.search(search.value));
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && session.matches.length) session.select(session.matches[0]);
  });

  const columns = [
    {
      title: "Goroutine",
      cell: (who: number) =>
        stacked(element("bdi", "", trace.goroutineName(who)), siteLabel(trace, startSite[who])),
    },
    {
      title: "Ran for",
      value: (who: number) => trace.runningTime[who],
      cell: (who: number) =>
        gauged(duration(trace.runningTime[who]), trace.runningTime[who] / longest),
    },
  ];
  const changed = changeDetector();
  session.addView(() => {
    const { matches } = session;
    if (!changed(matches)) return;
    byId("match-count").textContent =
      `${matches.length < length - 1 ? `${count(matches.length)} of ` : ""}${plural(length - 1, "goroutine")}`;
    byId("matches").replaceChildren(
      matches.length ? table(matches, columns, (who) => session.select(who)) : "",
    );
  });
}

export function addPanel(session: Session): void {
  // These are filled when first opened, since sorting a million rows would delay the page.
  const summaries = { time: timeTab, channels: channelsTab, marks: marksTab };
  let current = "goroutines";
  const changed = changeDetector();
  const selectionChanged = changeDetector();

  const draw = () => {
    const { selected } = session;
    if (selectionChanged(selected) && selected) current = "goroutines";
    if (!changed(current, selected)) return;
    byId("tab-goroutines").ariaSelected = String(current === "goroutines");
    byId("pane-goroutines").hidden = current !== "goroutines" || selected !== 0;
    byId("inspector").hidden = current !== "goroutines" || selected === 0;
    for (const [name, fill] of Object.entries(summaries)) {
      const pane = byId(`pane-${name}`);
      byId(`tab-${name}`).ariaSelected = String(name === current);
      pane.hidden = name !== current;
      if (name === current && !pane.firstChild) pane.append(...fill(session));
    }
  };
  for (const name of ["goroutines", ...Object.keys(summaries)]) {
    byId(`tab-${name}`).addEventListener("click", () => {
      current = name;
      draw();
      session.redraw();
    });
  }
  session.addView(draw);
  addGoroutineList(session);
  addInspector(session);
}
