import { css, type Colour } from "./palette";

/** The one thing that is ever drawn: a rounded box, turned about its centre. In CSS pixels. */
export interface Shape {
  x: number;
  y: number;
  halfWidth: number;
  halfHeight: number;
  angle: number;
  radius: number;
  fill: Colour;
  edge: Colour;
  edgeWidth: number;
}

export type Backend = (shapes: Shape[], background: Colour, pixelRatio: number) => void;

/** For browsers in which WebGL is switched off, as it often is on a remote desktop. */
export function canvasBackend(canvas: HTMLCanvasElement): Backend {
  const context = canvas.getContext("2d", { alpha: false });
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return (shapes, background, pixelRatio) => {
    const fillBox = (shape: Shape, inset: number, colour: Colour) => {
      const [width, height] = [shape.halfWidth - inset, shape.halfHeight - inset];
      context.fillStyle = css(colour);
      context.beginPath();
      context.roundRect(-width, -height, 2 * width, 2 * height, Math.max(0, shape.radius - inset));
      context.fill();
    };
    context.resetTransform();
    context.fillStyle = css(background);
    context.fillRect(0, 0, canvas.width, canvas.height);
    for (const shape of shapes) {
      context.setTransform(
        pixelRatio,
        0,
        0,
        pixelRatio,
        shape.x * pixelRatio,
        shape.y * pixelRatio,
      );
      context.rotate(shape.angle);
      if (shape.edgeWidth) fillBox(shape, 0, shape.edge);
      fillBox(shape, shape.edgeWidth, shape.fill);
    }
  };
}
