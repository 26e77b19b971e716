import { byId } from "./dom";
import { followAddress } from "./frame/address";
import { addHeader } from "./frame/header";
import { addKeyboard } from "./frame/keyboard";
import { addTransport } from "./frame/transport";
import { addPanel } from "./panel/panel";
import { Session } from "./session";
import { addStage } from "./stage/stage";
import { addTimeline } from "./timeline/timeline";
import { unpack } from "./trace/page-data";
import { Trace } from "./trace/trace";

async function open(): Promise<void> {
  const json = document.getElementById("gort-trace-data")?.textContent;
  if (!json) throw new Error("it holds no trace; make a page with gort-trace view");
  const session = new Session(new Trace(await unpack(json)));
  addHeader(session);
  addTransport(session);
  addPanel(session);
  addStage(session);
  addTimeline(session);
  addKeyboard(session);
  followAddress(session);
  const status = byId("status");
  session.addView(() => status.remove());
}

open().catch((error: unknown) => {
  byId("status").textContent =
    `This page cannot be shown: ${error instanceof Error ? error.message : String(error)}.`;
});
