// The parts of the page that do not follow the cursor: title, notices, legend, theme and help.
import { sum } from "d3-array";
import { button, byId, element } from "../dom";
import { duration, plural } from "../format";
import { families } from "../paint/palette";
import type { Session } from "../session";
import { badge } from "./phrases";

function notices(session: Session): HTMLElement[] {
  const { trace } = session;
  const { truncated, losses, windowStart, traceDuration, duration: length } = trace.data;
  const list: HTMLElement[] = [];
  if (truncated) {
    list.push(
      element(
        "p",
        "notice",
        element("strong", "", "This trace was cut short"),
        ", as by a crash. It is shown up to its last whole block.",
      ),
    );
  }
  if (losses.length) {
    let next = 0;
    const show = () => {
      const { start, end } = losses[next++ % losses.length];
      session.showSpell(start, end);
    };
    const lost = sum(losses, (loss) => loss.count);
    list.push(
      element(
        "p",
        "notice",
        element("strong", "", `${plural(lost, "event")} ${lost === 1 ? "was" : "were"} lost`),
        `, in ${plural(losses.length, "gap")}, because the writer fell behind. What is shown near a gap may be incomplete. `,
        button("link", show, losses.length > 1 ? "Show the next gap" : "Show the gap"),
      ),
    );
  }
  if (length < traceDuration) {
    list.push(
      element(
        "p",
        "notice mild",
        `This page shows ${duration(length)} of a trace of ${duration(traceDuration)}, from ${windowStart ? duration(windowStart) : "its start"}.`,
      ),
    );
  }
  return list;
}

function followTheme(session: Session): void {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (isDark: boolean) => {
    root.dataset.theme = isDark ? "dark" : "light";
    session.redraw();
  };
  use(system.matches);
  system.addEventListener("change", () => use(system.matches));
  byId("theme").addEventListener("click", () => use(root.dataset.theme !== "dark"));
}

export function addHeader(session: Session): void {
  const { trace } = session;
  const { data } = trace;
  document.title = `${data.title} · gort trace`;
  byId("title").textContent = data.title;
  byId("caption").textContent = data.caption;
  const facts = byId("facts");
  facts.textContent = [
    plural(data.processors, "processor"),
    plural(data.goroutines.length - 1, "goroutine"),
    plural(data.events, "event"),
    duration(data.duration),
  ].join(" · ");
  facts.title = `${data.program}, process ${data.pid}, traced on ${new Date(data.startedAt).toLocaleString()}`;
  byId("notices").append(...notices(session));
  byId("legend-reasons").append(
    ...Object.values(families)
      .flat()
      .filter((reason) => trace.reasons.has(reason))
      .map((reason) => element("li", "", badge(trace, reason), data.names.reasons[reason])),
  );
  followTheme(session);
  byId("show-help").addEventListener("click", () => byId("help", HTMLDialogElement).showModal());
}
