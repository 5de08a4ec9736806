// A picture with its tracks, drawn through a view: {x, y} at the canvas's centre, and a scale.

import { blankContext, partName } from "./dom.js";

const COLOURS = ["#56b4e9", "#e69f00", "#00be87", "#f0e442", "#cc79a7", "#d55e00"];
const GAZE = "#ff6e82";
const LETTERS = { left_hand: "L", right_hand: "R" };

export const colourOf = (person) => (person ? COLOURS[(person - 1) % COLOURS.length] : "#ffffff");

export function viewOf(canvas, { x, y, width, height }) {
  return { x, y, scale: Math.min(canvas.clientWidth / width, canvas.clientHeight / height) };
}

export const wholeOf = ({ width, height }) => ({ x: width / 2, y: height / 2, width, height });

export function toPicture(canvas, view, { offsetX, offsetY }) {
  const along = (offset, extent, middle) => middle + (offset - extent / 2) / view.scale - 0.5;
  return [along(offsetX, canvas.clientWidth, view.x), along(offsetY, canvas.clientHeight, view.y)];
}

/** `isChosen` picks the row to stress; the others then recede. */
export function drawShot(canvas, view, { picture, rows, gaze, mark }, isChosen = () => false) {
  const context = blankContext(canvas);
  const place = ([x, y]) => [
    canvas.clientWidth / 2 + (x + 0.5 - view.x) * view.scale,
    canvas.clientHeight / 2 + (y + 0.5 - view.y) * view.scale,
  ];
  context.drawImage(picture.image, ...place([-0.5, -0.5]), picture.width * view.scale, picture.height * view.scale);
  const anyChosen = rows.some(isChosen);
  for (const row of rows.filter((row) => row.centre && (row.state !== "outside" || isChosen(row)))) {
    const [x, y] = place(row.centre);
    const [major, minor] = row.axes.map((axis) => axis * view.scale);
    const angle = (row.angle * Math.PI) / 180;
    context.globalAlpha = isChosen(row) ? 1 : (anyChosen ? 0.6 : 1) * (row.part === "torso" ? 0.6 : 1);
    context.beginPath();
    context.ellipse(x, y, major, minor, angle, 0, 2 * Math.PI);
    context.setLineDash(row.state === "visible" ? [] : [7, 6]);
    stroke(context, colourOf(row.person), isChosen(row) ? 3 : row.part === "torso" ? 1 : 1.75);
    if (row.part === "torso") continue;
    const height = Math.hypot(major * Math.sin(angle), minor * Math.cos(angle));
    const text = [row.name, LETTERS[row.part], row.state !== "visible" && row.state, row.source === "answer" && "✓"];
    drawLabel(
      context,
      text.filter(Boolean).join(" "),
      x,
      y > 0 ? Math.max(y - height - 6, 20) : y,
      colourOf(row.person),
    );
  }
  if (mark) drawMark(context, ...place(mark));
  if (gaze) drawGaze(context, ...place(gaze.point), gaze);
}

export const targetName = ({ person, target }) => [person, partName(target)].filter(Boolean).join(" ");

function drawMark(context, x, y) {
  context.globalAlpha = 1;
  context.setLineDash([7, 6]);
  context.beginPath();
  context.arc(x, y, 34, 0, 2 * Math.PI);
  stroke(context, "#ffffff", 3);
  drawLabel(context, "someone?", x, Math.max(y - 40, 20), "#ffffff");
}

function drawGaze(context, x, y, gaze) {
  context.globalAlpha = 1;
  context.setLineDash([]);
  context.beginPath();
  context.arc(x, y, 13, 0, 2 * Math.PI);
  stroke(context, GAZE, 3);
  if (gaze.target) drawLabel(context, targetName(gaze) + (gaze.answered ? " ✓" : ""), x, y + 37, GAZE);
}

function stroke(context, colour, width) {
  for (const [strokeStyle, lineWidth] of [
    ["#0008", width + 2],
    [colour, width],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.stroke();
  }
}

function drawLabel(context, text, x, y, colour) {
  context.font = "600 12px Inter, system-ui, sans-serif";
  const width = context.measureText(text).width + 10;
  context.beginPath();
  context.roundRect(x - width / 2, y - 18, width, 18, 4);
  context.fillStyle = colour;
  context.fill();
  Object.assign(context, { fillStyle: "#08141c", textAlign: "center" });
  context.fillText(text, x, y - 5);
}
