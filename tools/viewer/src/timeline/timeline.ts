import { byId, changeDetector } from "../dom";
import { Painter } from "../paint/painter";
import { currentPalette, mix } from "../paint/palette";
import type { Session } from "../session";
import { fewGoroutines, wakeChain } from "../trace/queries";
import { bottomOf, Lanes, type Lane } from "./lanes";
import { drawArrows, drawLosses, drawMarks, drawRuler, rulerTicks } from "./overlays";
import { followPointer } from "./pointer";
import { rulerHeight, Sheet } from "./sheet";
import { drawCount, drawGoroutine, drawProcessor, drawRegions } from "./spans";

const mostRowsWithChain = 50_000;

function draw(sheet: Sheet, lanes: Lane[], selected: number, chain: number[]): void {
  const { painter, palette, trace } = sheet;
  const visible = lanes.filter(
    (lane) =>
      sheet.rectOf(lane).y + lane.height > rulerHeight && sheet.rectOf(lane).y < sheet.height,
  );
  for (const lane of visible) {
    const across = { ...sheet.rectOf(lane), x: 0, width: sheet.width };
    if (lane.type === "goroutine" && lane.goroutine === selected)
      painter.box(across, 0, mix(palette.card, palette.accent, 0.13));
    if (lane.type === "heading" && !lane.title)
      painter.box({ ...across, y: across.y + 4, height: 1 }, 0, palette.line);
  }
  drawLosses(sheet);
  for (const { x } of rulerTicks(sheet))
    painter.box(
      { x, y: 0, width: 1, height: sheet.height },
      0,
      mix(palette.card, palette.line, 0.5),
    );

  drawMarks(sheet);

  for (const lane of visible) {
    const title = {
      ...sheet.rectOf(lane),
      x: 18,
      width: lane.type === "heading" ? sheet.width - 36 : sheet.left - 26,
    };
    if (sheet.canLabel(title)) {
      const id = lane.type === "goroutine" ? trace.data.goroutines.id[lane.goroutine] : undefined;
      painter.text(lane.title, title, {
        look: `lane lane-${lane.type}`,
        tip: lane.title,
        data: { id },
      });
    }
    if (lane.type === "processor") drawProcessor(sheet, lane);
    else if (lane.type === "goroutine") drawGoroutine(sheet, lane);
    else if (lane.type === "count") drawCount(sheet, lane);
    else if (lane.type === "regions") drawRegions(sheet, lane);
  }
  drawArrows(sheet, lanes, chain);
  drawRuler(sheet);
  painter.finish(sheet.width, sheet.height, palette.card);
}

export function addTimeline(session: Session): void {
  const { trace } = session;
  const frame = byId("timeline");
  const picture = byId("timeline-picture");
  const cursor = byId("cursor");
  const painter = new Painter(picture);
  const allLanes = new Lanes(trace);
  const selectionChanged = changeDetector();
  const lanesChanged = changeDetector();
  const pictureChanged = changeDetector();
  let pinned: number[] = [];
  let lanes: Lane[] = [];
  let sheet = new Sheet(session, painter, currentPalette(), 0, 0, 0);

  new ResizeObserver(() => session.redraw()).observe(frame);
  frame.addEventListener("scroll", () => session.redraw());
  followPointer(session, picture, () => ({ sheet, lanes }));

  session.addView(() => {
    const { selected, matches, view, axis, row } = session;
    // From afar a chain's arrows are one blot, and following them would redraw every lane.
    const isClose = axis.rowAt(view.end) - axis.rowAt(view.start) <= mostRowsWithChain;
    const isHurried = session.playing && session.speed > 4;
    const wakes = wakeChain(trace, selected, row);
    const chain = isClose && !isHurried ? wakes : [];
    const isNewSelection = selectionChanged(selected);
    if (isNewSelection) {
      const isListed =
        trace.data.goroutines.length <= fewGoroutines + 1 && matches.includes(selected);
      pinned = isListed
        ? []
        : [selected, ...wakes.map((wake) => trace.rows.actor[wake])].filter(Boolean);
    }
    if (lanesChanged(pinned, matches, view)) {
      lanes = allLanes.list(pinned, matches, axis.rowAt(view.start), axis.rowAt(view.end));
      byId("timeline-extent").style.height = `${rulerHeight + bottomOf(lanes) + 8}px`;
    }
    const lane =
      isNewSelection &&
      lanes.find((each) => each.type === "goroutine" && each.goroutine === selected);
    if (
      lane &&
      (lane.top < frame.scrollTop ||
        lane.top + 2 * rulerHeight > frame.scrollTop + frame.clientHeight)
    ) {
      frame.scrollTop = lane.top - frame.clientHeight / 2;
    }

    const palette = currentPalette();
    const { clientWidth, clientHeight, scrollTop } = frame;
    if (
      pictureChanged(
        lanes,
        palette,
        devicePixelRatio,
        clientWidth,
        clientHeight,
        scrollTop,
        chain.join(),
      )
    ) {
      sheet = new Sheet(session, painter, palette, clientWidth, clientHeight, scrollTop);
      draw(sheet, lanes, selected, chain);
    }
    cursor.hidden = session.cursor < view.start || session.cursor > view.end;
    cursor.style.transform = `translateX(${Math.round(sheet.x(session.cursor))}px)`;
  });
}
