// Small helpers for the page. Text only ever enters it as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

let toastTimer;
export function toast(text, bad = false) {
  Object.assign(byId("toast"), { textContent: text, className: bad ? "shown bad" : "shown" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").classList.remove("shown"), bad ? 7000 : 2000);
}

/** A canvas's context, cleared and scaled so that one unit is one CSS pixel. */
export function blankContext(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const partName = (part) => part.replace("_", " ");
export const personName = (name) => (name === "wearer" ? "the wearer" : /^\d+$/.test(name) ? `person ${name}` : name);

export function clockTime(seconds, decimals = 3) {
  if (Number.isNaN(seconds)) return "";
  const rounded = Number(Math.abs(seconds).toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return `${seconds < 0 ? "-" : ""}${Math.floor(rounded / 60)}:${rest}`;
}
