// Small helpers for the page. Text only ever enters it as text nodes.

export const byId = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.max(Math.min(value, high), low);

const present = (children) => children.flat(Infinity).filter(Boolean);

/** Children may be nested in lists, and empty ones are left out. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...present(children));
  return made;
}

export const box = (className, ...children) => element("div", { className }, children);
export const paragraph = (...children) => element("p", {}, children);
export const listEntry = (what, where, onclick) =>
  element("button", { onclick }, element("span", {}, what), element("span", {}, where));

/** Children that are already right stay in place, so a button is not replaced between its press and its release. */
export function update(parent, ...children) {
  const wanted = present(children);
  wanted.forEach((child, place) => {
    const old = parent.children[place];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > wanted.length) parent.lastElementChild.remove();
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
