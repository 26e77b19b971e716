import { element } from "../dom";
import { canvasBackend, type Backend, type Shape } from "./backend";
import { Labels, type LabelStyle } from "./labels";
import type { Colour } from "./palette";
import { webglBackend } from "./webgl";

export interface Point {
  x: number;
  y: number;
}
export interface Rect extends Point {
  width: number;
  height: number;
}

export function centre({ x, y, width, height }: Rect): Point {
  return { x: x + width / 2, y: y + height / 2 };
}

export function inset({ x, y, width, height }: Rect, across: number, down = across): Rect {
  return { x: x + across, y: y + down, width: width - 2 * across, height: height - 2 * down };
}

/** Collects a picture's shapes and labels, and shows them in `host` at `finish`. */
export class Painter {
  private readonly canvas = element("canvas");
  private readonly layer = element("div", "labels");
  private readonly labels = new Labels(this.layer);
  private backend: Backend;
  private shapes: Shape[] = [];
  private repaint?: () => void;

  constructor(private readonly host: HTMLElement) {
    host.prepend(this.canvas, this.layer);
    const gl = this.canvas.getContext("webgl2", {
      alpha: false,
      antialias: false,
      depth: false,
      preserveDrawingBuffer: true,
    });
    this.backend = gl ? webglBackend(gl) : canvasBackend(this.canvas);
    this.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.canvas.addEventListener("webglcontextrestored", () => {
      if (gl) this.backend = webglBackend(gl);
      this.repaint?.();
    });
  }

  box(
    rect: Rect,
    radius: number,
    fill: Colour,
    edge = fill,
    edgeWidth = edge === fill ? 0 : 1,
  ): void {
    const halfWidth = rect.width / 2;
    const halfHeight = rect.height / 2;
    if (halfWidth <= 0 || halfHeight <= 0) return;
    radius = Math.min(radius, halfWidth, halfHeight);
    this.shapes.push({
      x: rect.x + halfWidth,
      y: rect.y + halfHeight,
      halfWidth,
      halfHeight,
      angle: 0,
      radius,
      fill,
      edge,
      edgeWidth,
    });
  }

  dot({ x, y }: Point, radius: number, colour: Colour): void {
    this.box(
      { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius },
      radius,
      colour,
    );
  }

  line(from: Point, to: Point, width: number, colour: Colour): void {
    this.shapes.push({
      x: (from.x + to.x) / 2,
      y: (from.y + to.y) / 2,
      halfWidth: (Math.hypot(to.x - from.x, to.y - from.y) + width) / 2,
      halfHeight: width / 2,
      angle: Math.atan2(to.y - from.y, to.x - from.x),
      radius: width / 2,
      fill: colour,
      edge: colour,
      edgeWidth: 0,
    });
  }

  /** A line through the points, with a head at the last. */
  arrow(points: Point[], width: number, colour: Colour): void {
    if (points.length < 2) return;
    for (let i = 1; i < points.length; i++) this.line(points[i - 1], points[i], width, colour);
    const [before, tip] = points.slice(-2);
    const heading = Math.atan2(tip.y - before.y, tip.x - before.x);
    const length = 3 + 2 * width;
    for (const angle of [heading - 0.5, heading + 0.5]) {
      this.line(
        tip,
        { x: tip.x - length * Math.cos(angle), y: tip.y - length * Math.sin(angle) },
        width,
        colour,
      );
    }
  }

  text(text: string, { x, y, width, height }: Rect, style: LabelStyle = {}): void {
    if (text && width > 0) this.labels.add(text, x, y, width, height, style);
  }

  finish(width: number, height: number, background: Colour, scale = 1): void {
    const { canvas, host, shapes } = this;
    const ratio = devicePixelRatio * scale;
    const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
    if (canvas.width !== across || canvas.height !== down)
      [canvas.width, canvas.height] = [across, down];
    host.style.width = `${width * scale}px`;
    host.style.height = `${Math.floor(height * scale)}px`;
    this.layer.style.scale = String(scale);
    this.shapes = [];
    this.repaint = () => this.backend(shapes, background, ratio);
    this.repaint();
    this.labels.finish();
  }
}
