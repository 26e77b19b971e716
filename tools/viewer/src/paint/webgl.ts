// Draws all shapes in one call. The shader smooths their edges from the distance to the outline,
// since multisampling, like instancing, is several times dearer where WebGL runs in software.
import {
  createBufferInfoFromArrays,
  createProgramInfo,
  drawBufferInfo,
  setAttribInfoBufferFromArray,
  setBuffersAndAttributes,
  setUniforms,
} from "twgl.js";
import type { Backend, Shape } from "./backend";

const vertexShader = `#version 300 es
uniform vec2 size;
in vec4 corner, box;
in vec2 colours;
out vec2 local;
flat out vec4 outline;
flat out vec3 fill, edge;
vec3 rgb(float colour) { return vec3((ivec3(colour) >> ivec3(16, 8, 0)) & 255) / 255.0; }
void main() {
  local = corner.zw;
  outline = box;
  fill = rgb(colours.x);
  edge = rgb(colours.y);
  gl_Position = vec4((corner.xy / size - 0.5) * vec2(2, -2), 0, 1);
}`;

const fragmentShader = `#version 300 es
precision highp float;
uniform float pixelRatio;
in vec2 local;
flat in vec4 outline;
flat in vec3 fill, edge;
out vec4 colour;
void main() {
  vec2 past = abs(local) - outline.xy + outline.z;
  float outside = length(max(past, 0.0)) + min(max(past.x, past.y), 0.0) - outline.z;
  vec2 cover = clamp(0.5 - vec2(outside, outside + outline.w) * pixelRatio, 0.0, 1.0);
  colour = vec4(mix(edge, fill, cover.y), cover.x);
}`;

const cornersAcross = [-1, 1, 1, -1, 1, -1];
const cornersDown = [-1, -1, 1, -1, 1, 1];

function triangles(shapes: Shape[]) {
  const corner = new Float32Array(shapes.length * 24);
  const box = new Float32Array(shapes.length * 24);
  const colours = new Float32Array(shapes.length * 12);
  let vertex = 0;
  for (const shape of shapes) {
    const cos = Math.cos(shape.angle);
    const sin = Math.sin(shape.angle);
    for (let index = 0; index < 6; index++, vertex++) {
      const across = cornersAcross[index] * (shape.halfWidth + 0.5);
      const down = cornersDown[index] * (shape.halfHeight + 0.5);
      corner[4 * vertex] = shape.x + across * cos - down * sin;
      corner[4 * vertex + 1] = shape.y + across * sin + down * cos;
      corner[4 * vertex + 2] = across;
      corner[4 * vertex + 3] = down;
      box[4 * vertex] = shape.halfWidth;
      box[4 * vertex + 1] = shape.halfHeight;
      box[4 * vertex + 2] = shape.radius;
      box[4 * vertex + 3] = shape.edgeWidth;
      colours[2 * vertex] = shape.fill;
      colours[2 * vertex + 1] = shape.edge;
    }
  }
  return { corner, box, colours };
}

/** Call it again when the context has been restored. */
export function webglBackend(gl: WebGL2RenderingContext): Backend {
  const program = createProgramInfo(gl, [vertexShader, fragmentShader]);
  const buffers = createBufferInfoFromArrays(gl, {
    corner: { numComponents: 4, data: [] },
    box: { numComponents: 4, data: [] },
    colours: { numComponents: 2, data: [] },
  });
  gl.useProgram(program.program);
  setBuffersAndAttributes(gl, program, buffers);
  gl.enable(gl.BLEND);
  gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE);

  return (shapes, background, pixelRatio) => {
    const { width, height } = gl.canvas;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearColor(
      (background >> 16) / 255,
      ((background >> 8) & 255) / 255,
      (background & 255) / 255,
      1,
    );
    gl.clear(gl.COLOR_BUFFER_BIT);
    for (const [name, data] of Object.entries(triangles(shapes))) {
      if (buffers.attribs) setAttribInfoBufferFromArray(gl, buffers.attribs[name], data);
    }
    setUniforms(program, { size: [width / pixelRatio, height / pixelRatio], pixelRatio });
    drawBufferInfo(gl, buffers, gl.TRIANGLES, shapes.length * 6);
  };
}
