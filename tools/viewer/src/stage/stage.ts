import { max, range } from "d3-array";
import { byId, changeDetector } from "../dom";
import { Painter } from "../paint/painter";
import { currentPalette } from "../paint/palette";
import { clamp, type Session } from "../session";
import { Kind } from "../trace/page-data";
import { drawCards } from "./cards";
import { Census } from "./census";
import { layOut, layOutFreely, type Layout } from "./layout";
import { drawFlows, drawGoroutines } from "./motion";
import { Plan } from "./plan";
import { arrange, type Scene } from "./scene";

/** Above this many goroutines, a census is too dear to take twice for one picture. */
const cheapCensus = 20_000;

function pillWidthFor({ trace }: Session): number {
  const { length } = trace.data.goroutines;
  const sample = range(length - 1, 0, -Math.ceil(length / 200));
  const letters = max(sample, (goroutine) => trace.goroutineName(goroutine).length) ?? 0;
  return Math.round(clamp(38 + letters * 7, 64, 124));
}

/** The animation. */
export function addStage(session: Session): void {
  const { trace } = session;
  const frame = byId("stage");
  const painter = new Painter(byId("stage-picture"));
  const plan = new Plan(trace);
  const census = new Census(trace, plan);
  const pillWidth = pillWidthFor(session);
  const sizeChanged = changeDetector();
  const pictureChanged = changeDetector();
  let layout: Layout;
  let scenes: Scene[] = [];

  const sceneAt = (row: number) => {
    const scene =
      scenes.find((each) => each.row === row) ?? arrange(trace, plan, layout, census, row);
    scenes = [scene, ...scenes.filter((each) => each !== scene)].slice(0, 3);
    return scene;
  };

  // Stacks need little room, and the timeline of a busy program needs much.
  if (plan.isCrowded) {
    const { height } = layOutFreely(plan, frame.clientWidth, pillWidth);
    frame.parentElement?.style.setProperty(
      "--stage-height",
      `clamp(min(64%, ${height}px), 50%, ${height + 90}px)`,
    );
  }
  new ResizeObserver(() => session.redraw()).observe(frame);
  frame.addEventListener("click", ({ target }) => {
    const pill = target instanceof Element ? target.closest<HTMLElement>("[data-goroutine]") : null;
    if (pill) session.select(Number(pill.dataset.goroutine));
  });

  session.addView(() => {
    const { row, cameFrom, glide, selected, playing } = session;
    const palette = currentPalette();
    if (sizeChanged(frame.clientWidth, frame.clientHeight)) {
      layout = layOut(plan, frame.clientWidth, frame.clientHeight, pillWidth);
      scenes = [];
    }
    const showsFlows = playing && session.speed > session.fps;
    if (!pictureChanged(layout, palette, devicePixelRatio, row, glide, selected, showsFlows))
      return;

    const set = { trace, plan, layout, painter, palette };
    const isCheap = trace.data.goroutines.length <= cheapCensus;
    const before = sceneAt(
      glide < 1 ? cameFrom : isCheap && !showsFlows ? Math.max(row - 1, trace.start) : row,
    );
    const scene = sceneAt(row);
    // A value is in the buffer only once it has got there.
    const isSending = glide < 1 && cameFrom < row && trace.rows.kind[row] === Kind.send;
    drawCards(set, scene, isSending ? cameFrom : row);
    if (showsFlows) drawFlows(set, row - session.speed / 2, row);
    drawGoroutines(set, before, scene, glide * glide * (3 - 2 * glide), selected, !showsFlows);
    painter.finish(layout.width, layout.height, palette.page, layout.scale);
  });
}
