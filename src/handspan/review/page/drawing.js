// A picture with its tracks, drawn through a view: {x, y} at the canvas's centre, and a scale.

import { blankContext } from "./dom.js";
import { placeLabels } from "./labels.js";
import { partName } from "./words.js";

const COLOURS = ["#56b4e9", "#e69f00", "#00be87", "#f0e442", "#cc79a7", "#d55e00", "#9d8cff", "#b6e36b"];
const [GAZE, WHITE] = ["#ff6e82", "#ffffff"];
const LETTERS = { left_hand: "L", right_hand: "R" };
const [GAZE_RADIUS, MARK_RADIUS, LABEL_HEIGHT] = [13, 34, 18];
const HEAD = 1.4; // times the face's ring, to take in the hair
const RECEDED = 0.45;

export const colourOf = (person) => (person ? COLOURS[(person - 1) % COLOURS.length] : WHITE);
export const wholeOf = ({ width, height }) => ({ x: width / 2, y: height / 2, width, height });

export function viewOf(canvas, { x, y, width, height }) {
  return { x, y, scale: Math.min(canvas.clientWidth / width, canvas.clientHeight / height) };
}

export function toPicture(canvas, view, [x, y]) {
  const along = (offset, extent, middle) => middle + (offset - extent / 2) / view.scale - 0.5;
  return [along(x, canvas.clientWidth, view.x), along(y, canvas.clientHeight, view.y)];
}

/**
 * `isStressed` picks the rows that stand out, and the others then recede. `hovered` is the row that a click would take.
 * Gives the rings and labels as they were drawn, in the canvas's pixels.
 */
export function drawShot(canvas, view, shot, { isStressed = () => false, hovered = null, overlays = true } = {}) {
  const { picture, rows, gaze, mark } = shot;
  const context = blankContext(canvas);
  const place = ([x, y]) => ({
    x: canvas.clientWidth / 2 + (x + 0.5 - view.x) * view.scale,
    y: canvas.clientHeight / 2 + (y + 0.5 - view.y) * view.scale,
  });
  const corner = place([-0.5, -0.5]);
  const extent = [corner.x, corner.y, picture.width * view.scale, picture.height * view.scale];
  if (picture.image) context.drawImage(picture.image, ...extent);
  else Object.assign(context, { fillStyle: "#222833" }).fillRect(...extent);

  const stressed = rows.find(isStressed);
  const anyStressed = Boolean(mark || stressed);
  const isLabelled = (row) =>
    row.part === "face" || (row.part in LETTERS && (!anyStressed || row.person === stressed?.person));
  const rings = rows
    .filter((row) => row.centre && row.axes && (row.state !== "outside" || isStressed(row)))
    .map((row) => ({
      ...ringAt(place(row.centre), ...row.axes.map((axis) => axis * view.scale), row.angle),
      row,
      colour: colourOf(row.person),
      text: isLabelled(row) && labelOf(row, isStressed(row)),
      isDashed: row.state !== "visible",
      isStressed: isStressed(row),
      alpha: isStressed(row) || row === hovered ? 1 : anyStressed || row.part === "torso" ? RECEDED : 1,
    }));
  const pointers = [
    mark && { ...ringAt(place(mark), MARK_RADIUS), colour: WHITE, text: "someone?", isDashed: true, isStressed: true },
    gaze && { ...ringAt(place(gaze.point), GAZE_RADIUS), colour: GAZE, text: gazeLabel(gaze), weight: 3 },
  ].filter(Boolean);
  const isHovered = (ring) => Boolean(hovered) && ring.row === hovered;
  const drawn = [...rings, ...pointers].filter((ring) => overlays || isHovered(ring));
  drawn.sort((one, other) => Boolean(one.isStressed) - Boolean(other.isStressed));
  for (const ring of drawn) drawRing(context, ring, isHovered(ring));
  return { rings, labels: overlays ? drawLabels(context, drawn.toReversed(), wholeOf(sizeOf(canvas))) : [] };
}

const sizeOf = (canvas) => ({ width: canvas.clientWidth, height: canvas.clientHeight });

/** Its width and height are those of the upright box around it. */
function ringAt(middle, major, minor = major, degrees = 0) {
  const angle = (degrees * Math.PI) / 180;
  const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
  const [width, height] = [2 * Math.hypot(major * cos, minor * sin), 2 * Math.hypot(major * sin, minor * cos)];
  return { ...middle, major, minor, angle, width, height };
}

function labelOf({ name, part, state, source }, isStressed) {
  const words = [
    name,
    isStressed ? partName(part) : LETTERS[part],
    state !== "visible" && state,
    source === "answer" && "✓",
  ];
  return words.filter(Boolean).join(" ");
}

const gazeLabel = ({ person, target, answered }) =>
  target && ["gaze:", person, partName(target), answered && "✓"].filter(Boolean).join(" ");

function drawRing(
  context,
  { x, y, major, minor, angle, colour, isDashed, isStressed, alpha = 1, weight = 1.5 },
  isHovered,
) {
  context.globalAlpha = alpha;
  context.beginPath();
  const room = isStressed ? 3 : 0; // so that its thick line covers none of the part
  context.ellipse(x, y, major + room, minor + room, angle, 0, 2 * Math.PI);
  context.setLineDash(isDashed ? [8, 7] : []);
  const width = isHovered ? 3 : weight;
  const strokes = isStressed
    ? [
        ["#000a", 9],
        [WHITE, 6],
        [colour, 3],
      ]
    : [
        ["#0008", width + 2],
        [colour, width],
      ];
  for (const [strokeStyle, lineWidth] of strokes) Object.assign(context, { strokeStyle, lineWidth }).stroke();
}

function drawLabels(context, rings, canvas) {
  Object.assign(context, {
    font: "600 12px Inter, system-ui, sans-serif",
    textAlign: "center",
    textBaseline: "middle",
  });
  const isFace = (ring) => ring.row?.part === "face";
  const roomOf = (ring) => {
    const [factor, line] = [isFace(ring) ? HEAD : 1, ring.isStressed ? 12 : 0];
    return { x: ring.x, y: ring.y, width: ring.width * factor + line, height: ring.height * factor + line };
  };
  const labels = rings
    .filter((ring) => ring.text)
    .map((ring) => ({
      ring,
      about: roomOf(ring),
      width: context.measureText(ring.text).width + 10,
      height: LABEL_HEIGHT,
    }));
  const [faces, hands] = [rings.filter(isFace).map(roomOf), rings.filter((ring) => ring.row?.part in LETTERS)];
  const placed = placeLabels(labels, { faces, hands, canvas });
  for (const { ring, x, y, width, height } of placed.toReversed()) {
    Object.assign(context, {
      globalAlpha: Math.sqrt(ring.alpha ?? 1),
      fillStyle: ring.isStressed ? WHITE : ring.colour,
    });
    context.beginPath();
    context.roundRect(x - width / 2, y - height / 2, width, height, 4);
    context.fill();
    Object.assign(context, { fillStyle: "#08141c" }).fillText(ring.text, x, y + 0.5);
  }
  return placed;
}
