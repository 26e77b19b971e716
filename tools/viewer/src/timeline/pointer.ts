// What the mouse does on the timeline.
import { byId, element } from "../dom";
import { count, duration } from "../format";
import { clamp, type Session } from "../session";
import { State } from "../trace/page-data";
import { activity } from "../trace/sentence";
import type { Lane } from "./lanes";
import { rulerHeight, type Sheet } from "./sheet";
import { regionIndexAt } from "./spans";

interface Hit {
  goroutine?: number;
  name?: string;
  text?: string;
}

function hitAt(sheet: Sheet, lanes: Lane[], x: number, y: number): Hit {
  const { trace } = sheet;
  const lane =
    y > rulerHeight ? lanes.find((each) => y < sheet.rectOf(each).y + each.height) : undefined;
  if (!lane || lane.type === "heading") return {};
  const own = lane.type === "goroutine" ? { goroutine: lane.goroutine } : {};
  if (x < sheet.left || x > sheet.right) return own;
  if (lane.type === "count") {
    return {
      text: `${lane.title}: ${count(lane.counts[Math.max(0, sheet.axis.rowAt(sheet.position(x)))])}`,
    };
  }
  if (lane.type === "regions") {
    const { start, end, text, goroutine } = trace.data.regions;
    const index = regionIndexAt(sheet, lane, x + 1);
    const region = lane.regions[index];
    if (index < 0 || sheet.xOfTime(end[region]) < x - 1) return {};
    return {
      goroutine: goroutine[region],
      name: trace.data.texts[text[region]],
      text: ` · ${duration(end[region] - start[region])}`,
    };
  }
  const rows =
    lane.type === "goroutine"
      ? trace.stateRows.of(lane.goroutine)
      : trace.processorRows.of(lane.processor);
  const index = sheet.indexAt(rows, x);
  const row = rows[index];
  if (index < 0 || trace.rows.state[row] === State.ended) return own;
  const spell = duration(
    (index + 1 < rows.length ? trace.time[rows[index + 1]] : trace.data.duration) - trace.time[row],
  );
  if (lane.type === "processor" && !trace.runsOn(row, lane.processor))
    return { text: `Idle · ${spell}` };
  const goroutine = trace.rows.goroutine[row];
  return {
    goroutine,
    name: trace.goroutineName(goroutine),
    text: ` ${activity(trace, row)} · ${spell}`,
  };
}

export function followPointer(
  session: Session,
  picture: HTMLElement,
  drawn: () => { sheet: Sheet; lanes: Lane[] },
): void {
  const tip = byId("tip");
  let drag: { x: number; view: Session["view"]; scrubs: boolean; hasMoved: boolean } | undefined;
  const locate = (event: MouseEvent) => {
    const { left, top } = picture.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top, ...drawn() };
  };

  picture.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const flag =
      event.target instanceof Element ? event.target.closest<HTMLElement>("[data-row]") : null;
    if (flag) {
      session.jump(Number(flag.dataset.row));
      return;
    }
    const { x, y, sheet } = locate(event);
    drag = { x, view: session.view, scrubs: y <= rulerHeight, hasMoved: false };
    picture.setPointerCapture(event.pointerId);
    if (drag.scrubs) session.scrub(sheet.position(x));
  });

  picture.addEventListener("pointermove", (event) => {
    const { x, y, sheet, lanes } = locate(event);
    const { name = "", text } = drag ? ({} as Hit) : hitAt(sheet, lanes, x, y);
    tip.hidden = !text;
    if (text) {
      tip.replaceChildren(element("bdi", "", name), text);
      tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 8)}px`;
      tip.style.top = `${event.clientY - 36}px`;
    }
    if (drag?.scrubs) session.scrub(sheet.position(x));
    else if (drag && (drag.hasMoved ||= Math.abs(x - drag.x) > 4)) {
      const shift = (drag.x - x) / sheet.pixelsPerUnit;
      session.show(drag.view.start + shift, drag.view.end + shift);
    }
  });

  picture.addEventListener("pointerup", (event) => {
    const { x, y, sheet, lanes } = locate(event);
    if (drag && !drag.scrubs && !drag.hasMoved) {
      const { goroutine } = hitAt(sheet, lanes, x, y);
      if (x >= sheet.left)
        session.scrub(session.axis.bySteps ? Math.floor(sheet.position(x)) : sheet.position(x));
      if (goroutine) session.select(goroutine);
    }
    drag = undefined;
  });
  picture.addEventListener("pointercancel", () => (drag = undefined));
  picture.addEventListener("pointerleave", () => (tip.hidden = true));

  // A pinch on a touchpad arrives as the wheel with Ctrl.
  picture.addEventListener(
    "wheel",
    (event) => {
      const { x, y, sheet } = locate(event);
      const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
      if (event.ctrlKey || event.metaKey || y <= rulerHeight)
        session.zoom(
          Math.exp(-clamp(event.deltaY, -50, 50) / 100),
          sheet.position(Math.max(x, sheet.left)),
        );
      else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
        session.pan(sideways / sheet.width);
      else return;
      tip.hidden = true;
      event.preventDefault();
    },
    { passive: false },
  );
}
