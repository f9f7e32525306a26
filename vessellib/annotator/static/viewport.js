// Zoom, pan and painting. Points are [x, y] in image pixels, and positions are [x, y]
// in CSS pixels from the stage's top left corner.

const MIN_SCALE = 0.02;
const MAX_SCALE = 32;
const MIN_LINE_WIDTH_PX = 1.5; // on screen, so that thin strokes show at any zoom
const STROKE_COLOUR_NAMES = { 128: "background", 255: "vessel" };

export class Viewport {
  shape = [1, 1];
  scale = 1;
  origin = [0, 0];
  isFitted = true;

  constructor({ stage, imageCanvas, overlayCanvas }) {
    this.stage = stage;
    this.imageCanvas = imageCanvas;
    this.overlayCanvas = overlayCanvas;
  }

  resizeCanvases() {
    for (const canvas of [this.imageCanvas, this.overlayCanvas]) {
      canvas.width = this.stage.clientWidth * devicePixelRatio;
      canvas.height = this.stage.clientHeight * devicePixelRatio;
    }
    if (this.isFitted) this.fitImage();
  }

  fitImage(shape = this.shape) {
    const [height, width] = shape;
    const { clientWidth, clientHeight } = this.stage;
    this.shape = shape;
    this.scale = Math.min(clientWidth / width, clientHeight / height) || 1;
    this.origin = [
      (clientWidth - this.scale * width) / 2,
      (clientHeight - this.scale * height) / 2,
    ];
    this.isFitted = true;
  }

  zoomBy(factor, centre = [this.stage.clientWidth / 2, this.stage.clientHeight / 2]) {
    const scale = Math.min(Math.max(this.scale * factor, MIN_SCALE), MAX_SCALE);
    const ratio = scale / this.scale;
    this.origin = centre.map((value, axis) => value + (this.origin[axis] - value) * ratio);
    this.scale = scale;
    this.isFitted = false;
  }

  panBy(offset) {
    this.origin = this.origin.map((value, axis) => value + offset[axis]);
    this.isFitted = false;
  }

  convertToPoint(position) {
    return position.map((value, axis) => Math.floor((value - this.origin[axis]) / this.scale));
  }

  containsPoint([x, y]) {
    const [height, width] = this.shape;
    return x >= 0 && y >= 0 && x < width && y < height;
  }

  paintImage(bitmap) {
    const context = this.#resetContext(this.imageCanvas);
    if (bitmap) context.drawImage(bitmap, 0, 0);
  }

  // `strokePaths` comes from `buildStrokePaths`. Each of the `lines` has `points`, a
  // `colourName`, and optionally a `width` and `isDashed`.
  paintOverlay({ mask, opacity, strokePaths, lines, waypoints, brush }) {
    const context = this.#resetContext(this.overlayCanvas);
    const minWidth = MIN_LINE_WIDTH_PX / this.scale;
    context.globalAlpha = opacity;
    if (mask) context.drawImage(mask, 0, 0);
    context.globalAlpha = 1;

    for (const [colourName, path] of Object.entries(strokePaths)) {
      this.#setColour(context, colourName);
      context.fill(path);
      if (minWidth > 1) {
        context.lineWidth = minWidth - 1;
        context.stroke(path);
      }
    }
    for (const { points, colourName, width = 1, isDashed } of lines) {
      this.#setColour(context, colourName);
      context.lineWidth = Math.max(width, minWidth);
      context.setLineDash(isDashed ? [context.lineWidth, 3 * context.lineWidth] : []);
      context.stroke(buildPolyline(points));
    }
    context.setLineDash([]);
    this.#setColour(context, "trace");
    for (const point of waypoints) context.fill(buildCircle(point, 2 * minWidth));
    if (brush) {
      this.#setColour(context, brush.colourName);
      context.lineWidth = minWidth;
      context.stroke(buildCircle(brush.point, brush.width / 2));
    }
  }

  // Clears a canvas, and returns its context in image coordinates.
  #resetContext(canvas) {
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(...this.origin);
    context.scale(this.scale, this.scale);
    context.imageSmoothingEnabled = this.scale < 2; // magnified pixels stay distinct
    context.lineCap = "round";
    context.lineJoin = "round";
    return context;
  }

  #setColour(context, name) {
    const colour = getComputedStyle(this.stage).getPropertyValue(`--${name}`);
    context.fillStyle = colour;
    context.strokeStyle = colour;
  }
}

// Returns a path for each colour name, from the bytes of `encode_stroke_layer`.
export function buildStrokePaths(bytes) {
  const values = new Int32Array(bytes.slice().buffer);
  const paths = { background: new Path2D(), vessel: new Path2D() };
  for (let offset = 0; offset < values.length; offset += 4) {
    const [row, column, length, label] = values.subarray(offset, offset + 4);
    paths[STROKE_COLOUR_NAMES[label]].rect(column, row, length, 1);
  }
  return paths;
}

function buildPolyline(points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x + 0.5, y + 0.5);
  return path;
}

function buildCircle([x, y], radius) {
  const path = new Path2D();
  path.arc(x + 0.5, y + 0.5, radius, 0, 2 * Math.PI);
  return path;
}
