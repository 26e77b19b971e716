// The sentence under the stage, and the controls under that.
import { byId, changeDetector, element } from "../dom";
import { count } from "../format";
import { speeds, type Session } from "../session";
import { account, clockText } from "./phrases";

const frameRates = [5, 10, 15, 30, 60];

function addSentence(session: Session): void {
  const { trace } = session;
  const line = byId("sentence");
  const changed = changeDetector();
  const hint =
    trace.end > trace.start
      ? "Press Play, or → to go one step at a time."
      : "Nothing happens in this trace.";
  session.addView(() => {
    line.ariaLive = session.playing ? "off" : "polite";
    if (!changed(session.row)) return;
    line.replaceChildren(
      ...(session.row > trace.start
        ? account(session, session.row)
        : [element("span", "words hint", hint)]),
    );
  });
}

function addDivider(): void {
  const divider = byId("divider");
  const stage = byId("stage");
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", (event) => {
    if (!divider.hasPointerCapture(event.pointerId)) return;
    const height =
      event.clientY - stage.getBoundingClientRect().top - byId("sentence").offsetHeight;
    stage.parentElement?.style.setProperty("--stage-height", `${Math.max(0, height)}px`);
  });
}

export function addTransport(session: Session): void {
  const { trace } = session;
  const steps = trace.end - trace.start;
  const play = byId("play");
  const scrubber = byId("scrubber", HTMLInputElement);
  const speed = byId("speed", HTMLSelectElement);
  const fps = byId("fps", HTMLSelectElement);

  const actions = {
    play: () => session.togglePlay(),
    back: () => session.step(-1),
    forward: () => session.step(1),
    "zoom-in": () => session.zoom(2),
    "zoom-out": () => session.zoom(0.5),
    "zoom-fit": () => session.show(0, session.axis.end),
    "by-steps": () => session.setAxis(true),
    "by-time": () => session.setAxis(false),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);

  scrubber.max = String(steps);
  scrubber.addEventListener("input", () => session.jump(trace.start + scrubber.valueAsNumber));
  speed.append(
    ...speeds.map(
      (each) => new Option(`${count(each)} ${each === 1 ? "step" : "steps"}/s`, String(each)),
    ),
  );
  const rates = [...new Set([...frameRates, session.fps])].sort((one, other) => one - other);
  fps.append(...rates.map((each) => new Option(`${each} fps`, String(each))));
  for (const menu of [speed, fps])
    menu.addEventListener("change", () => session.setPace(Number(speed.value), Number(fps.value)));
  byId("position").style.width = `${Math.max(14, 2 * count(steps).length + 7)}ch`;

  addSentence(session);
  addDivider();
  const changed = changeDetector();
  const settingsChanged = changeDetector();
  session.addView(() => {
    if (settingsChanged(session.playing, session.speed, session.fps, session.axis)) {
      play.ariaLabel = play.dataset.icon = session.playing ? "Pause" : "Play";
      speed.value = String(session.speed);
      fps.value = String(session.fps);
      byId("by-steps").ariaPressed = String(session.axis.bySteps);
      byId("by-time").ariaPressed = String(!session.axis.bySteps);
    }
    if (!changed(session.row, session.time)) return;
    const step = session.row - trace.start;
    scrubber.valueAsNumber = step;
    scrubber.style.setProperty("--done", `${(100 * step) / Math.max(1, steps)}%`);
    byId("step").textContent = `step ${count(step)} of ${count(steps)}`;
    byId("clock").textContent = clockText(trace, session.time);
  });
}
