// Turns pointer gestures on the canvas into actions.

// Both set by hand, in CSS pixels.
const CLICK_TOLERANCE_PX = 6; // the pointer may move so far during a click
const MIN_ERASER_WIDTH_PX = 14;
const WHEEL_DELTA_PER_E_FOLD = 400;
const MIDDLE_BUTTON = 1;
const RIGHT_BUTTON = 2;

export class PointerInput {
  gesture = null; // the drag in progress
  unsavedGestures = new Set(); // strokes that Python has not confirmed
  hoverPoint = null;
  tracePreview = [];
  #isRequestingPreview = false;

  constructor(annotator, canvas) {
    this.annotator = annotator;
    this.viewport = annotator.viewport;
    canvas.onwheel = (event) => this.#zoom(event);
    canvas.onpointerdown = (event) => this.#startGesture(event);
    canvas.onpointermove = (event) => this.#movePointer(event);
    canvas.onpointerup = () => this.#finishGesture();
    canvas.onpointercancel = () => (this.gesture = null);
    canvas.onpointerenter = () => annotator.send("ping"); // detects a lost connection
    canvas.onpointerleave = () => {
      this.hoverPoint = null;
      annotator.requestPaint();
    };
    canvas.ondblclick = () => annotator.tool === "trace" && annotator.send("accept");
  }

  // Returns the current tool's width in image pixels.
  getBrushWidth() {
    const size = this.annotator.elements.brushSize.valueAsNumber;
    if (this.annotator.tool === "trace") return 1;
    if (this.annotator.tool !== "eraser") return size;
    return Math.max(size, Math.ceil(MIN_ERASER_WIDTH_PX / this.viewport.scale));
  }

  #zoom(event) {
    event.preventDefault();
    const factor = Math.exp(-event.deltaY / WHEEL_DELTA_PER_E_FOLD);
    this.viewport.zoomBy(factor, getPosition(event));
    this.annotator.requestPaint();
  }

  #startGesture(event) {
    if (event.button === RIGHT_BUTTON) return;
    event.target.setPointerCapture(event.pointerId);
    const position = getPosition(event);
    const isPan = event.shiftKey || event.button === MIDDLE_BUTTON;
    if (!isPan) this.annotator.send("prepare"); // Python works while the user drags
    this.gesture = {
      tool: isPan ? "pan" : this.annotator.tool,
      imageIndex: this.annotator.view.index,
      width: this.getBrushWidth(),
      points: [this.viewport.convertToPoint(position)],
      firstPosition: position,
      lastPosition: position,
      isDrag: false,
    };
  }

  #movePointer(event) {
    const position = getPosition(event);
    const { gesture } = this;
    this.hoverPoint = this.viewport.convertToPoint(position);
    if (!gesture) {
      this.#requestTracePreview();
    } else if (gesture.imageIndex === this.annotator.view.index) {
      if (gesture.tool === "pan") {
        this.viewport.panBy(subtractPositions(position, gesture.lastPosition));
      }
      const distance = Math.hypot(...subtractPositions(position, gesture.firstPosition));
      gesture.isDrag ||= distance > CLICK_TOLERANCE_PX;
      gesture.points.push(this.hoverPoint);
      gesture.lastPosition = position;
    }
    this.annotator.requestPaint();
  }

  async #finishGesture() {
    const { gesture } = this;
    this.gesture = null;
    if (!gesture || gesture.tool === "pan") return;
    const { tool, points, width, isDrag } = gesture;
    const send = (action, values) =>
      this.annotator.send(action, { image_index: gesture.imageIndex, ...values });

    if (tool === "trace") {
      // A drag traces the vessel between its two ends.
      const clicks = isDrag ? [points[0], points.at(-1)] : [points[0]];
      for (const [x, y] of clicks) {
        if (this.viewport.containsPoint([x, y])) send("click", { x, y });
      }
    } else if (tool === "eraser") {
      const [x, y] = points[0];
      if (isDrag) send("erase_along", { points, width });
      else send("erase", { x, y, reach: width / 2 });
    } else {
      this.unsavedGestures.add(gesture);
      await send("stroke", { points, width, vessel: tool === "vessel" });
      this.unsavedGestures.delete(gesture);
    }
    this.annotator.requestPaint();
  }

  // Sends one request at a time, and always for the latest point.
  async #requestTracePreview() {
    if (this.#isRequestingPreview) return;
    this.#isRequestingPreview = true;
    let requestedPoint = null;
    while (this.#isTracing() && this.hoverPoint !== requestedPoint) {
      requestedPoint = this.hoverPoint;
      const [x, y] = requestedPoint;
      this.tracePreview = await this.annotator.send("hover", { x, y });
      this.annotator.requestPaint();
    }
    this.#isRequestingPreview = false;
  }

  #isTracing() {
    return this.hoverPoint !== null && this.annotator.view.proposal.length > 0;
  }
}

function getPosition(event) {
  return [event.offsetX, event.offsetY];
}

function subtractPositions(first, second) {
  return [first[0] - second[0], first[1] - second[1]];
}
