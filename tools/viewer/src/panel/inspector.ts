// The selected goroutine: where its time went, who woke it, and its history.
import { sum } from "d3-array";
import { button, byId, changeDetector, element } from "../dom";
import { count, duration } from "../format";
import { account, clockText, goroutineLink, siteLabel } from "../frame/phrases";
import type { Session } from "../session";
import { positionIn } from "../trace/groups";
import { State } from "../trace/page-data";
import { historyOf, timeByState, wakeChain } from "../trace/queries";
import { activity } from "../trace/sentence";
import { makeChoosable } from "./table";

const pageSize = 50;
const shownStates = [
  [State.running, "running"],
  [State.detached, "without a processor"],
  [State.runnable, "runnable"],
  [State.suspended, "suspended"],
  [State.waiting, "waiting"],
] as const;

function entry(session: Session, row: number): HTMLElement {
  const [badge, words, ...site] = account(session, row);
  const when = clockText(session.trace, session.trace.time[row]);
  const item = element(
    "li",
    "",
    badge,
    element("div", "", words, element("small", "", when, ...site)),
  );
  makeChoosable(item, () => session.jump(row));
  return item;
}

function drawSummary(session: Session): void {
  const { trace, selected } = session;
  const { id, parent, parentId, startSite } = trace.data.goroutines;
  byId("selected-name").textContent = trace.goroutineName(selected);
  const starter = parent[selected]
    ? [" by ", goroutineLink(session, parent[selected])]
    : parentId[selected]
      ? [` by g${parentId[selected]}`]
      : [];
  byId("selected-origin").replaceChildren(
    `Goroutine ${id[selected]}, started`,
    ...starter,
    " at ",
    siteLabel(trace, startSite[selected]),
  );

  const totals = timeByState(trace, selected);
  const spent = shownStates.filter(([state]) => totals[state] > 0);
  const life = sum(spent, ([state]) => totals[state]);
  byId("selected-bar").replaceChildren(
    ...spent.map(([state]) => {
      const part = element("span", `state-${state}`);
      part.style.flexGrow = String((100 * totals[state]) / life);
      return part;
    }),
  );
  byId("selected-totals").replaceChildren(
    ...spent.map(([state, name]) =>
      element(
        "li",
        "",
        element("span", `swatch state-${state}`),
        `${duration(totals[state])} ${name}`,
      ),
    ),
  );
}

export function addInspector(session: Session): void {
  const { trace } = session;
  const list = byId("history");
  const selectionChanged = changeDetector();
  const rowChanged = changeDetector();
  const chainChanged = changeDetector();
  const pageChanged = changeDetector();
  let history: number[] = [];
  byId("deselect").addEventListener("click", () => session.select(0));

  const drawHistory = () => {
    const position = positionIn(history, session.row);
    const first = Math.max(0, position - (position % pageSize));
    const end = Math.min(first + pageSize, history.length);
    if (pageChanged(history, first)) {
      const turn = (to: number, text: string) =>
        element(
          "li",
          "turn",
          button("more", () => session.jump(history[to]), text),
        );
      list.replaceChildren(
        ...(first > 0 ? [turn(first - 1, `${count(first)} earlier`)] : []),
        ...history.slice(first, end).map((row) => entry(session, row)),
        ...(end < history.length ? [turn(end, `${count(history.length - end)} later`)] : []),
      );
    }
    list.querySelectorAll<HTMLElement>(".choosable").forEach((item, index) => {
      item.classList.toggle("future", first + index > position);
      item.ariaCurrent = first + index === position ? "step" : null;
      if (first + index === Math.max(0, position)) {
        const { scrollTop, clientHeight } = list;
        if (
          item.offsetTop < scrollTop ||
          item.offsetTop + item.offsetHeight > scrollTop + clientHeight
        )
          list.scrollTop = item.offsetTop - clientHeight / 3;
      }
    });
  };

  session.addView(() => {
    const { selected, row } = session;
    if (selectionChanged(selected) && selected) {
      history = historyOf(trace, selected);
      drawSummary(session);
    }
    const isShown = !byId("inspector").hidden;
    if (!rowChanged(selected, row, isShown) || !isShown) return;
    byId("selected-now").textContent =
      `At the cursor it ${activity(trace, trace.stateRowAt(selected, row))}.`;
    const chain = wakeChain(trace, selected, row);
    if (chainChanged(chain.join()))
      byId("chain").replaceChildren(...chain.map((wake) => entry(session, wake)));
    drawHistory();
  });
}
