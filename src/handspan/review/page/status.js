// The line under the picture. What was saved and what was not have a place each, so neither hides the other.

import { byId } from "./dom.js";

const READING_MS = 3000;
let stays = 0; // the time until which the warning outlasts further input

function write(id, text, className = "") {
  Object.assign(byId(id), { textContent: text, title: text, className });
}

export const report = (text) => write("saved", text);
export const showSaving = (isSaving) => byId("status").classList.toggle("saving", isSaving);

/** Why an action did nothing, or what it needs. */
export function hint(text) {
  if (performance.now() >= stays) write("warning", text);
}

/** Something that was meant has not happened. */
export function complain(text) {
  stays = performance.now() + READING_MS;
  write("warning", text, "bad");
}

for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => hint(""), true);
