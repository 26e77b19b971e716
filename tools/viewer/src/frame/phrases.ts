// Small pieces of the page that several views share.
import { button, element } from "../dom";
import { moment } from "../format";
import { familyOf } from "../paint/palette";
import type { Session } from "../session";
import { sentence } from "../trace/sentence";
import type { Trace } from "../trace/trace";

export function goroutineLink(session: Session, goroutine: number): HTMLElement {
  const { trace } = session;
  const link = button(
    "link goroutine",
    () => session.select(goroutine),
    element("bdi", "", trace.goroutineName(goroutine)),
  );
  link.dataset.id = String(trace.data.goroutines.id[goroutine]);
  return link;
}

export function siteLabel(trace: Trace, site: number): HTMLElement {
  const label = element("bdi", "site", trace.siteName(site));
  label.title = trace.siteInFull(site);
  return label;
}

export function badge(trace: Trace, reason: number | undefined): HTMLElement {
  const made = element("span", `badge ${reason === undefined ? "" : familyOf[reason]}`);
  if (reason !== undefined) {
    made.dataset.reason = String(reason);
    made.title = trace.data.names.reasons[reason];
  }
  return made;
}

export function clockText(trace: Trace, time: number): string {
  return moment(trace.data.windowStart + time);
}

/** A row's badge, sentence and site. */
export function account(session: Session, row: number): HTMLElement[] {
  const { trace } = session;
  const words = sentence(trace, row).map((phrase) => {
    if (typeof phrase === "string") return phrase;
    return "quoted" in phrase
      ? element("q", "", element("bdi", "", phrase.quoted))
      : goroutineLink(session, phrase.goroutine);
  });
  const site = trace.rows.site[row];
  return [
    badge(trace, trace.reasonOf(row)),
    element("span", "words", ...words),
    ...(site ? [siteLabel(trace, site)] : []),
  ];
}
