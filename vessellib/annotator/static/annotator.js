// The annotator's interface. Python owns the state: this class displays it, and sends
// the user's actions to `Session.act`.

import { createLayout } from "./layout.js";
import { PointerInput } from "./pointer.js";
import { Viewport, buildStrokePaths } from "./viewport.js";

const TOOL_HINTS = {
  trace: "Click one end of a vessel. The wheel zooms, and Shift-drag pans.",
  vessel: "Drag along a vessel to add it to the mask.",
  background: "Drag along or across a false vessel to remove it.",
  eraser: "Click or drag over strokes to erase them.",
};
const TRACE_HINTS = {
  started: "Click the vessel's other end, or a waypoint.",
  acceptable: "Click to extend the trace, or press Enter.",
};
const PROGRESS_TITLES = {
  new: "no strokes",
  started: "has strokes",
  done: "done",
  error: "cannot be opened",
};
const KEY_COMMANDS = {
  t: "trace",
  v: "vessel",
  b: "background",
  e: "eraser",
  "[": "shrinkBrush",
  "]": "growBrush",
  enter: "accept",
  escape: "reject",
  z: "undo",
  y: "redo",
  "+": "zoomIn",
  "-": "zoomOut",
  f: "fit",
  m: "toggleMask",
  h: "toggleStrokes",
  p: "previous",
  n: "next",
  l: "leastConfident",
  d: "toggleDone",
  u: "update",
};
const REPEATING_KEYS = new Set("+-[]");
const ZOOM_FACTOR = 1.5;

export class Annotator {
  tool = "trace";
  view = { shape: [1, 1], proposal: [], steps: 0 };
  #layers = { image: null, prediction: null, marks: {} };
  #latestLayerBytes = {};
  #isPaintRequested = false;

  commands = {
    trace: () => this.#selectTool("trace"),
    vessel: () => this.#selectTool("vessel"),
    background: () => this.#selectTool("background"),
    eraser: () => this.#selectTool("eraser"),
    shrinkBrush: () => this.elements.brushSize.stepDown(),
    growBrush: () => this.elements.brushSize.stepUp(),
    accept: () => this.send("accept"),
    reject: () => this.send("reject"),
    undo: () => this.send("undo"),
    redo: () => this.send("redo"),
    zoomIn: () => this.viewport.zoomBy(ZOOM_FACTOR),
    zoomOut: () => this.viewport.zoomBy(1 / ZOOM_FACTOR),
    fit: () => this.viewport.fitImage(),
    toggleMask: () => this.elements.showsMask.click(),
    toggleStrokes: () => this.elements.showsStrokes.click(),
    // Offsets, since `view.index` lags behind quick key presses.
    previous: () => this.send("move", { offset: -1 }),
    next: () => this.send("move", { offset: 1 }),
    leastConfident: () => this.send("least_sure"),
    toggleDone: () => this.send("toggle_done"),
    update: () => this.send("update"),
    saveModel: () => this.send("save_model"),
    exportMasks: () => this.send("export"),
    dismiss: () => this.send("dismiss"),
  };

  // `sendRequest(action)` promises Python's answer. `advice` says what to do without one.
  constructor(parent, sendRequest, advice) {
    const { root, elements } = createLayout(parent);
    this.root = root;
    this.elements = elements;
    this.sendRequest = sendRequest;
    this.viewport = new Viewport(elements);
    this.pointer = new PointerInput(this, elements.overlayCanvas);
    elements.offline.textContent = `Disconnected: dashed strokes are not saved. ${advice}`;

    root.onclick = (event) => this.#handleClick(event);
    root.onkeydown = (event) => this.#handleKey(event);
    root.oninput = () => this.#refresh();
    elements.polarity.onchange = () => this.#sendChoice("switch_polarity");
    elements.channel.onchange = ({ target }) => {
      const channel = target.value === "" ? null : Number(target.value);
      this.#sendChoice("show_channel", { channel });
    };
    new ResizeObserver(() => {
      this.viewport.resizeCanvases();
      this.#paint();
    }).observe(elements.stage);
  }

  // Promises Python's answer. If the request fails, the promise never settles.
  async send(action, values = {}) {
    try {
      const answer = await this.sendRequest({ action, ...values });
      this.setConnected(true);
      return answer;
    } catch {
      this.setConnected(false);
      return new Promise(() => {});
    }
  }

  setConnected(isConnected) {
    this.elements.offline.hidden = isConnected;
    this.requestPaint();
  }

  // Displays a value that Python has published.
  async receive(name, value) {
    if (name === "view") {
      this.#receiveView(value);
    } else if (name === "progress") {
      this.#renderImageList(value);
    } else if (name === "marks") {
      this.#layers.marks = buildStrokePaths(value);
    } else {
      this.#latestLayerBytes[name] = value;
      const bitmap = value.length ? await createImageBitmap(new Blob([value])) : null;
      if (value === this.#latestLayerBytes[name]) this.#layers[name] = bitmap;
    }
    this.#refresh();
  }

  requestPaint() {
    if (this.#isPaintRequested) return;
    this.#isPaintRequested = true;
    requestAnimationFrame(() => {
      this.#isPaintRequested = false;
      this.#paint();
    });
  }

  #receiveView(view) {
    const previous = this.view;
    this.view = view;
    if (view.proposal.length !== previous.proposal.length) this.pointer.tracePreview = [];
    if (view.index !== previous.index || `${view.shape}` !== `${previous.shape}`) {
      this.viewport.fitImage(view.shape);
      this.#markCurrentImage();
    }
    // Only on a change, so that an update does not revert a choice being made.
    if (view.bright !== previous.bright || view.error) {
      this.elements.polarity.value = view.bright ? "bright" : "dark";
    }
    if (view.channel !== previous.channel) this.elements.channel.value = view.channel ?? "";
  }

  #selectTool(tool) {
    if (tool !== this.tool) this.send("finish_trace");
    this.tool = tool;
  }

  #sendChoice(action, values) {
    this.send(action, values);
    this.root.focus({ preventScroll: true }); // or the list would take the shortcuts
  }

  #handleClick(event) {
    const button = event.target.closest("button");
    if (button?.dataset.command) this.commands[button.dataset.command]();
    if (button?.dataset.index) this.send("go", { index: Number(button.dataset.index) });
    // After a mouse click, Enter should accept the trace and not repeat the click.
    if (button && event.detail > 0) this.root.focus({ preventScroll: true });
    this.#refresh();
  }

  #handleKey(event) {
    event.stopPropagation();
    let key = event.key.toLowerCase();
    const isShortcut = event.ctrlKey || event.metaKey;
    if (isShortcut && key === "z" && event.shiftKey) key = "y";
    const command = KEY_COMMANDS[key];
    if (!command || event.altKey || event.target.matches("select")) return;
    if (isShortcut && command !== "undo" && command !== "redo") return;
    if (key === "enter" && event.target.matches("button")) return;
    event.preventDefault();
    if (!event.repeat || REPEATING_KEYS.has(key)) this.commands[command]();
    this.#refresh();
  }

  #renderImageList({ names, states }) {
    const { imageList, doneCount } = this.elements;
    for (const [index, name] of names.entries()) {
      const button =
        imageList.children[index] ?? imageList.appendChild(document.createElement("button"));
      button.textContent = name;
      button.title = `${name}: ${PROGRESS_TITLES[states[index]]}`;
      button.dataset.index = index;
      button.dataset.progress = states[index];
    }
    const count = states.filter((state) => state === "done").length;
    doneCount.textContent = `${count} of ${names.length} done`;
    this.#markCurrentImage();
  }

  #markCurrentImage() {
    const { imageList } = this.elements;
    imageList.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const button = imageList.children[this.view.index];
    if (!button) return;
    button.ariaCurrent = "true";
    // `scrollIntoView` would scroll the notebook too.
    const minScroll = button.offsetTop + button.offsetHeight - imageList.clientHeight;
    imageList.scrollTop = Math.min(Math.max(imageList.scrollTop, minScroll), button.offsetTop);
  }

  #refresh() {
    this.#renderTexts();
    this.#renderControls();
    this.requestPaint();
  }

  #renderTexts() {
    const { elements, view } = this;
    const strokes = `${view.steps} stroke${view.steps === 1 ? "" : "s"} saved`;
    const source = view.mask_name ? `, correcting ${view.mask_name}` : "";
    const title = `${view.name} (${view.index + 1} of ${view.count}), ${strokes}${source}`;
    elements.title.textContent = view.name ? title : "";
    elements.status.textContent = view.status;
    elements.brushSizeText.textContent = `${elements.brushSize.value} px`;

    let hint = TOOL_HINTS[this.tool];
    if (view.proposal.length === 1) hint = TRACE_HINTS.started;
    if (view.proposal.length > 1) hint = TRACE_HINTS.acceptable;
    elements.hint.textContent = hint;
    elements.hint.title = hint;

    elements.errorText.textContent = view.error;
    elements.warning.textContent = view.warning;
    elements.message.textContent = view.message;
    for (const name of ["error", "warning", "message"]) elements[name].hidden = !view[name];
  }

  #renderControls() {
    const { elements, view } = this;
    for (const tool of Object.keys(TOOL_HINTS)) elements[tool].ariaPressed = tool === this.tool;
    elements.toggleDone.ariaPressed = Boolean(view.is_done);
    elements.toggleDone.disabled = !view.is_open;
    elements.accept.disabled = view.proposal.length < 2;
    elements.reject.disabled = view.proposal.length === 0;
    elements.undo.disabled = !view.can_undo;
    elements.redo.disabled = !view.can_redo;
    elements.update.disabled = Boolean(view.is_locked);
    elements.channel.disabled = !view.is_colour;
    // The sliders hold base-2 logarithms.
    const brightness = 2 ** elements.brightness.valueAsNumber;
    const contrast = 2 ** elements.contrast.valueAsNumber;
    elements.imageCanvas.style.filter = `brightness(${brightness}) contrast(${contrast})`;
  }

  #paint() {
    const { elements, pointer, tool } = this;
    const trace = this.view.proposal;
    const lines = [{ points: trace.flat(), colourName: "trace" }];
    if (trace.length) lines.push({ points: pointer.tracePreview, colourName: "preview" });
    for (const { points, width, tool } of pointer.unsavedGestures) {
      lines.push({ points, width, colourName: tool, isDashed: !elements.offline.hidden });
    }
    if (pointer.gesture && pointer.gesture.tool !== "pan") {
      const { points, width, tool } = pointer.gesture;
      lines.push({ points, width, colourName: tool });
    }
    const brush = { point: pointer.hoverPoint, width: pointer.getBrushWidth(), colourName: tool };

    this.viewport.paintImage(this.#layers.image);
    this.viewport.paintOverlay({
      mask: elements.showsMask.checked ? this.#layers.prediction : null,
      opacity: elements.opacity.valueAsNumber,
      strokePaths: elements.showsStrokes.checked ? this.#layers.marks : {},
      lines,
      waypoints: trace.map((path) => path.at(-1)),
      brush: tool !== "trace" && brush.point ? brush : null,
    });
  }
}
