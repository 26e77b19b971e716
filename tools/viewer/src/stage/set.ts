import type { Painter } from "../paint/painter";
import type { Palette } from "../paint/palette";
import type { Trace } from "../trace/trace";
import type { Layout } from "./layout";
import type { Plan } from "./plan";

/** What every part of a drawing of the stage needs. */
export interface StageSet {
  trace: Trace;
  plan: Plan;
  layout: Layout;
  painter: Painter;
  palette: Palette;
}
