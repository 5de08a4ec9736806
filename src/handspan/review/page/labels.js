// Finding room for labels, away from faces and hands. Boxes are {x, y, width, height} about their middle.

const GAP = 3;
const SIDES = [
  [0, -1],
  [1, 0],
  [-1, 0],
  [0, 1],
  [1, -1],
  [-1, -1],
  [1, 1],
  [-1, 1],
];

function shared(one, other) {
  const along = (middle, extent) =>
    Math.min(one[extent], other[extent], (one[extent] + other[extent]) / 2 - Math.abs(one[middle] - other[middle]));
  return Math.max(along("x", "width"), 0) * Math.max(along("y", "height"), 0);
}

export const isInBox = (box, [x, y]) => Math.abs(x - box.x) <= box.width / 2 && Math.abs(y - box.y) <= box.height / 2;

/**
 * Gives each label a box beside the one that it is `about`, the first having first choice.
 * A label with no place on the canvas that is clear of every face is left out.
 */
export function placeLabels(labels, { faces, hands, canvas }) {
  const placed = [];
  for (const label of labels) {
    const { about, width, height } = label;
    const covered = (box, others) => others.reduce((total, other) => total + shared(box, other), 0);
    const around = (anchor) =>
      SIDES.map(([right, down]) => ({
        x: anchor.x + right * ((anchor.width + width) / 2 + GAP),
        y: anchor.y + down * ((anchor.height + height) / 2 + GAP),
        width,
        height,
      }));
    // What is on a face or a hand may be labelled beside that.
    const boxes = [about, ...[...faces, ...hands].filter((part) => shared(part, about))]
      .flatMap(around)
      .filter((box) => !covered(box, faces) && shared(box, canvas) > 0.999 * width * height);
    const costs = boxes.map((box, place) => 2 * covered(box, placed) + covered(box, hands) + 10 * place);
    if (boxes.length) placed.push({ ...label, ...boxes[costs.indexOf(Math.min(...costs))] });
  }
  return placed;
}
