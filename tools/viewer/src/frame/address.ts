// Keeps the step and the selection in the address, as #step=12&goroutine=3, so that a link or a
// reload comes back to them.
import { changeDetector } from "../dom";
import type { Session } from "../session";

export function followAddress(session: Session): void {
  const { trace } = session;
  const { id } = trace.data.goroutines;
  const read = () => {
    const fields = new URLSearchParams(location.hash.slice(1));
    const number = (name: string) => Math.trunc(Number(fields.get(name))) || 0;
    session.jump(trace.start + number("step"));
    session.select(Math.max(0, id.indexOf(number("goroutine"))));
  };
  read();
  addEventListener("hashchange", read);

  const changed = changeDetector();
  let timer: number | undefined;
  const write = () => {
    const selection = session.selected ? `&goroutine=${id[session.selected]}` : "";
    history.replaceState(null, "", `#step=${session.row - trace.start}${selection}`);
  };
  changed(session.row, session.selected);
  session.addView(() => {
    if (!changed(session.row, session.selected)) return;
    // Browsers limit how often a page may do this.
    clearTimeout(timer);
    timer = window.setTimeout(write, 300);
  });
}
