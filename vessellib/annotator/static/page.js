// Connects the annotator to the server of `vessellib annotate`.

import { Annotator } from "./annotator.js";

const DISCONNECTED_ADVICE =
  "The vessellib command has ended. Run it again, and use the page that it opens.";

let lastRequest = Promise.resolve();

// Requests are sent one at a time, so that the actions keep their order.
async function sendRequest(action) {
  const options = { method: "POST", body: JSON.stringify(action) };
  const request = lastRequest.then(() => fetch("act", options));
  lastRequest = request.catch(() => {});
  return (await request).json();
}

function decodeBase64(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

async function pollUpdates(annotator) {
  let revision = 0;
  while (true) {
    const response = await fetch(String(revision));
    const update = await response.json();
    revision = update.revision;
    for (const [name, value] of Object.entries(update.values)) {
      annotator.receive(name, typeof value === "string" ? decodeBase64(value) : value);
    }
  }
}

const annotator = new Annotator(document.body, sendRequest, DISCONNECTED_ADVICE);
annotator.root.focus();
pollUpdates(annotator).catch(() => annotator.setConnected(false));
