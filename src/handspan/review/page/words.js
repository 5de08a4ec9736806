// Numbers, times and names as people read and type them.

export const counted = (count) => count.toLocaleString("en");
export const percent = (share, decimals = 1) => `${(100 * share).toFixed(decimals)}%`;
export const plural = (count, noun) => `${counted(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1);
export const partName = (part) => (part === "body" ? "arm or leg" : part.replace("_", " "));
export const personName = (name) => (name === "wearer" ? "the wearer" : /^\d+$/.test(name) ? `person ${name}` : name);
export const whose = (name, part) => `${personName(name)}'s ${partName(part)}`;

/** To begin a heading. A name that a user gave keeps its letters. */
export const personTitle = (name) => (personName(name) === name ? name : sentence(personName(name)));
export const partTitle = (name, part) => `${personTitle(name)}, ${partName(part)}`;

export const framesInWords = (first, last) =>
  first === last ? `frame ${first} only` : `${plural(last - first + 1, "frame")}, ${first} to ${last}`;

/** An estimate, to two figures. */
export const roughly = (count) => Math.round(Number(count.toPrecision(2)));

/** From a tier's label, such as `Ada left_hand` or `background`. */
export function gazeTarget(label) {
  const cut = label.lastIndexOf(" ");
  return { person: cut < 0 ? null : label.slice(0, cut), target: label.slice(cut + 1) };
}

export const targetWords = ({ person, target }) => (person && target !== "ambiguous" ? whose(person, target) : target);

export function clockTime(seconds, decimals = 3) {
  if (!Number.isFinite(seconds)) return "";
  const rounded = Number(Math.abs(seconds).toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return `${seconds < 0 && rounded ? "-" : ""}${Math.floor(rounded / 60)}:${rest}`;
}

/** Seconds from `83.5`, `1:23.5` or ELAN's `00:01:23.500`; NaN for anything else. */
export function typedTime(text) {
  const [, minus, time] = text.trim().match(/^(-?)((?:\d+:){0,2}(?:\d+[.,]?\d*|[.,]\d+))\s*s?$/) ?? [];
  const pieces = time?.replace(",", ".").split(":") ?? [NaN];
  return (minus ? -1 : 1) * pieces.reduce((total, piece) => 60 * total + Number(piece), 0);
}
