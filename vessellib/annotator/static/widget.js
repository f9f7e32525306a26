// Connects the annotator to a Jupyter kernel, as an anywidget module.

import { Annotator } from "./annotator.js";

const RESPONSE_TIMEOUT_MS = 4000;
const KERNEL_ADVICE =
  "If another cell is running, wait for it. Otherwise run this cell again.";

function render({ model, el }) {
  const pendingRequests = new Map();
  const annotator = new Annotator(el, sendRequest, KERNEL_ADVICE);

  // A busy or restarted kernel gives no error, only no answer.
  async function sendRequest(action) {
    const id = String(Math.random());
    const { promise, resolve } = Promise.withResolvers();
    const timer = setTimeout(() => annotator.setConnected(false), RESPONSE_TIMEOUT_MS);
    pendingRequests.set(id, resolve);
    model.send({ id, arguments: action });
    const answer = await promise;
    clearTimeout(timer);
    return answer;
  }

  function forwardValue(name) {
    let value = model.get(name);
    if (ArrayBuffer.isView(value)) {
      value = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    }
    annotator.receive(name, value);
  }

  model.on("msg:custom", ({ id, answer }) => {
    pendingRequests.get(id)?.(answer);
    pendingRequests.delete(id);
  });
  for (const name of ["view", "progress", "image", "marks", "prediction"]) {
    model.on(`change:${name}`, () => forwardValue(name));
    forwardValue(name);
  }
}

export default { render };
