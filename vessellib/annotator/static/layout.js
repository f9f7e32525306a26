// The annotator's markup. Scripts find an element by its `data-name`, and a button's
// `data-command` names its entry in `Annotator.commands`. No user text is put here.

const ICON_PATHS = {
  trace: "M2 13C7 14 6 4 14 3M2 13h.01M14 3h.01",
  brush: "M13.5 2.5 7 9M6.5 9.5C3 9 4.5 12.5 2 13.5c4 1 6-1.5 4.5-4Z",
  eraser: "M6 13.5 2.5 10l7-7.5 4.5 4.5-6.5 6.5ZM5.5 7l4.5 4M7 13.5h7",
  undo: "M6 3 2.5 6.5 6 10M3 6.5h7a3.3 3.3 0 0 1 0 6.6H7",
  redo: "m10 3 3.5 3.5L10 10m3-3.5H6a3.3 3.3 0 0 0 0 6.6h3",
  previous: "M10 3 5 8l5 5",
  next: "m6 3 5 5-5 5",
  minus: "M3.5 8h9",
  plus: "M3.5 8h9M8 3.5v9",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
};

function formatIcon(name) {
  return `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${ICON_PATHS[name]}"/></svg>`;
}

function formatToolButton(tool, icon, label, key) {
  return `<button class="tool ${tool}" data-name="${tool}" data-command="${tool}"
    title="${label} (${key})">${formatIcon(icon)}${label}</button>`;
}

function formatIconButton(command, icon, label, key) {
  return `<button class="icon" data-name="${command}" data-command="${command}"
    aria-label="${label}" title="${label} (${key})">${formatIcon(icon)}</button>`;
}

function formatButton(command, label, title, className = "") {
  return `<button class="${className}" data-name="${command}" data-command="${command}"
    title="${title}">${label}</button>`;
}

function formatSlider(name, label, min, max, step, value) {
  return `<label class="field"><span>${label}</span><input type="range"
    data-name="${name}" min="${min}" max="${max}" step="${step}" value="${value}"></label>`;
}

const MARKUP = `
<div class="frame">
  <div class="toolbar">
    <div class="group tools" role="group" aria-label="Tools">
      ${formatToolButton("trace", "trace", "Trace", "T")}
      ${formatToolButton("vessel", "brush", "Vessel brush", "V")}
      ${formatToolButton("background", "brush", "Background brush", "B")}
      ${formatToolButton("eraser", "eraser", "Eraser", "E")}
    </div>
    <label class="size" title="Brush size in image pixels ([ and ])">
      Size
      <input type="range" data-name="brushSize" aria-label="Brush size"
        min="1" max="41" step="2" value="1">
      <span data-name="brushSizeText"></span>
    </label>
    <div class="group history">
      ${formatIconButton("undo", "undo", "Undo", "Z")}
      ${formatIconButton("redo", "redo", "Redo", "Y")}
    </div>
  </div>

  <div class="stage" data-name="stage">
    <canvas class="picture" data-name="imageCanvas"></canvas>
    <canvas class="overlay" data-name="overlayCanvas"></canvas>
    <div class="notices" role="alert">
      <div class="offline" data-name="offline" hidden></div>
      <div class="error" data-name="error" hidden>
        <span data-name="errorText"></span>
        ${formatButton("dismiss", "Dismiss", "Close this error")}
      </div>
      <div class="warning" data-name="warning" hidden></div>
      <div class="message" data-name="message" hidden></div>
    </div>
    <div class="group zoom">
      ${formatIconButton("zoomOut", "minus", "Zoom out", "-")}
      ${formatIconButton("fit", "fit", "Fit", "F")}
      ${formatIconButton("zoomIn", "plus", "Zoom in", "+")}
    </div>
  </div>

  <div class="footer">
    <div class="legend" role="group" aria-label="Legend">
      <label title="Show the mask (M)">
        <input type="checkbox" data-name="showsMask" checked><i class="mask"></i>Mask
      </label>
      <label title="Show the strokes (H)">
        <input type="checkbox" data-name="showsStrokes" checked>Strokes:
      </label>
      <span><i class="vessel"></i>vessel</span>
      <span><i class="background"></i>background</span>
      <span><i class="trace"></i>unsaved trace</span>
    </div>
    <div class="row">
      <span class="hint" data-name="hint"></span>
      ${formatButton("accept", "Accept", "Save the trace (Enter)", "accept")}
      ${formatButton("reject", "Discard", "Discard the trace (Esc)")}
    </div>
    <div class="row">
      <span class="title" data-name="title"></span>
      <span class="status" data-name="status" role="status"></span>
    </div>
  </div>

  <div class="sidebar">
    <div class="sections">
      <div class="section images">
        <div class="heading">Images <span data-name="doneCount"></span></div>
        <div class="image-list" data-name="imageList" role="group" aria-label="Images"></div>
        <div class="row">
          ${formatIconButton("previous", "previous", "Previous", "P")}
          ${formatButton("toggleDone", "Done", "Mark as done, and lock the prediction (D)", "done")}
          ${formatIconButton("next", "next", "Next", "N")}
        </div>
        ${formatButton("leastConfident", "Least confident image", "Open the image with the lowest confidence (L)")}
      </div>
      <div class="section">
        <div class="heading">Display</div>
        <label class="field"><span>Channel</span>
          <select data-name="channel">
            <option value="">Colour</option>
            <option value="0">Red</option>
            <option value="1">Green</option>
            <option value="2">Blue</option>
          </select>
        </label>
        ${formatSlider("brightness", "Brightness", -2, 2, 0.05, 0)}
        ${formatSlider("contrast", "Contrast", -1, 3, 0.05, 0)}
        ${formatSlider("opacity", "Opacity", 0.1, 1, 0.05, 0.55)}
      </div>
      <div class="section">
        <div class="heading">Model</div>
        <label class="field"><span>Vessels</span>
          <select data-name="polarity">
            <option value="dark">Dark</option>
            <option value="bright">Bright</option>
          </select>
        </label>
        <div class="row">
          ${formatButton("update", "Update", "Retrain, and predict this image again (U)")}
          ${formatButton("saveModel", "Save model", "Write the model beside the scribbles")}
        </div>
      </div>
    </div>
    ${formatButton("exportMasks", "Export masks", "Write all masks and their measurements", "export")}
  </div>
</div>`;

// Returns the annotator's root, and its named elements.
export function createLayout(parent) {
  const root = document.createElement("div");
  root.className = "vessellib-annotator";
  root.tabIndex = 0;
  root.dataset.lmSuppressShortcuts = "true"; // disables JupyterLab's shortcuts here
  root.innerHTML = MARKUP;
  parent.append(root);
  const elements = {};
  for (const element of root.querySelectorAll("[data-name]")) {
    elements[element.dataset.name] = element;
  }
  return { root, elements };
}
