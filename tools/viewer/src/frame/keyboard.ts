import { byId, element } from "../dom";
import { clamp, speeds, type Session } from "../session";
import { positionIn } from "../trace/groups";

/** Moves the cursor to the next or the previous of some rows. */
function hop(session: Session, rows: ArrayLike<number>, direction: number): void {
  const position =
    direction > 0 ? positionIn(rows, session.row) + 1 : positionIn(rows, session.row - 1);
  if (position >= 0 && position < rows.length) session.jump(rows[position]);
}

/** A pair of keys goes down or back with the first, and up or on with the second. */
type Binding = [keys: string[], help: string, action: (direction: number) => void];

function bindings(session: Session): Binding[] {
  const { trace } = session;
  const changeSpeed = (direction: number) =>
    session.setPace(
      speeds[clamp(speeds.indexOf(session.speed) + direction, 0, speeds.length - 1)],
      session.fps,
    );
  const find = () => {
    session.select(0);
    byId("tab-goroutines").click();
    byId("search").focus();
  };
  return [
    [["Space"], "Play or pause", () => session.togglePlay()],
    [["←", "→"], "One step", (direction) => session.step(direction)],
    [
      [",", "."],
      "One step of the selected goroutine",
      (direction) => hop(session, trace.stateRows.of(session.selected), direction),
    ],
    [
      ["[", "]"],
      "Previous or next mark",
      (direction) =>
        hop(
          session,
          trace.data.marks.map((mark) => mark.row),
          direction,
        ),
    ],
    [
      ["Home", "End"],
      "Start or end",
      (direction) => session.jump(direction < 0 ? trace.start : trace.end),
    ],
    [["-", "+"], "Slower or faster", changeSpeed],
    [["S", "W"], "Zoom out or in", (direction) => session.zoom(2 ** direction)],
    [["A", "D"], "Pan", (direction) => session.pan(direction / 4)],
    [["0"], "Show the whole trace", () => session.show(0, session.axis.end)],
    [["X"], "Space the timeline by steps or by time", () => session.setAxis(!session.axis.bySteps)],
    [["/"], "Search", find],
    [["Escape"], "Select nothing", () => session.select(0)],
    [["T"], "Light or dark", () => byId("theme").click()],
    [["?"], "This help", () => byId("show-help").click()],
  ];
}

const keyNames: Partial<Record<string, string>> = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  "=": "+",
};

/** Whether the element that has the focus has its own use for a key. */
function isTaken(target: EventTarget | null, key: string): boolean {
  if (target instanceof HTMLInputElement && target.type === "search") return true;

  return (
    key === "Space" && target instanceof HTMLButtonElement && target.dataset.clicked === undefined
  );
}

export function addKeyboard(session: Session): void {
  const all = bindings(session);
  byId("keys").append(
    ...all.flatMap(([keys, help]) => [
      element("dt", "", ...keys.map((key) => element("kbd", "", key))),
      element("dd", "", help),
    ]),
  );
  // Space presses a button that was reached with Tab, but not one that the mouse left the focus on.
  document.addEventListener("pointerdown", ({ target }) => {
    const pressed = target instanceof Element ? target.closest("button") : null;
    if (!pressed) return;
    pressed.dataset.clicked = "";
    pressed.addEventListener("blur", () => delete pressed.dataset.clicked, { once: true });
  });
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || byId("help", HTMLDialogElement).open)
      return;
    const key =
      keyNames[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
    if (key === "Escape" && event.target instanceof HTMLInputElement) {
      event.target.blur();
      return;
    }
    const binding = all.find(([keys]) => keys.includes(key));
    if (!binding || isTaken(event.target, key)) return;
    event.preventDefault();
    binding[2](binding[0].indexOf(key) === 0 ? -1 : 1);
  });
}
