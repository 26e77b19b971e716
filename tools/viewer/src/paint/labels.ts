// Text lies over the canvas as elements, so that every script is shaped by the browser, and can be
// read by a screen reader. The elements are reused from one drawing to the next.
import { element } from "../dom";
import { css, type Colour } from "./palette";

export interface LabelStyle {
  /** Class names. */
  look?: string;
  colour?: Colour;
  opacity?: number;
  tip?: string;
  /** Becomes the element's data attributes. */
  data?: Record<string, string | number | undefined>;
}

export class Labels {
  private readonly pool: { node: HTMLElement; box: string; content: string }[] = [];
  private used = 0;

  constructor(private readonly host: HTMLElement) {}

  add(text: string, x: number, y: number, width: number, height: number, style: LabelStyle): void {
    const label = (this.pool[this.used++] ??= {
      node: this.host.appendChild(element("div")),
      box: "",
      content: "",
    });
    const { node } = label;
    const { look = "", colour, opacity = 1, tip = "", data = {} } = style;
    const box =
      `left:${Math.round(x)}px;top:${Math.round(y)}px;width:${Math.round(width)}px;height:${Math.round(height)}px;` +
      `opacity:${opacity};${colour === undefined ? "" : `color:${css(colour)}`}`;
    if (box !== label.box) node.style.cssText = label.box = box;

    const content = JSON.stringify([text, look, tip, data]);
    if (content === label.content) return;
    label.content = content;
    for (const name of node.getAttributeNames()) if (name !== "style") node.removeAttribute(name);
    node.className = `label ${look}`;
    if (tip) node.title = tip;
    for (const [name, value] of Object.entries(data))
      if (value !== undefined) node.dataset[name] = String(value);
    if (node.firstChild) node.firstChild.textContent = text;
    else node.append(element("bdi", "", text));
  }

  /** Drops the labels that were not added again since the last call. */
  finish(): void {
    for (const { node } of this.pool.splice(this.used)) node.remove();
    this.used = 0;
  }
}
