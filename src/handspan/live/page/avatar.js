// The avatar, from the front. Its joints are in metres, and are those of the bones that VMC sends.

import { blankContext } from "./dom.js";

const [BODY, SLEEVE, SKIN, DARK] = ["#3f8fc0", "#56b4e9", "#e9edf3", "#1c2330"];

export function drawAvatar(canvas, joints, mirror) {
  const context = blankContext(canvas);
  const scale = Math.min(canvas.clientWidth / 1.45, canvas.clientHeight / 1.35);
  context.translate(canvas.clientWidth / 2, canvas.clientHeight / 2 + 0.42 * scale);
  context.scale(mirror ? scale : -scale, -scale);
  context.lineCap = context.lineJoin = "round";
  const line = (colour, width, ...points) => {
    context.beginPath();
    for (const [x, y] of points) context.lineTo(x, y);
    Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: width });
    context.stroke();
  };
  const between = (a, b, share) => a.map((value, axis) => value + share * (b[axis] - value));

  const [hips, across] = [joints.Spine, 0.1];
  line(SKIN, 0.07, joints.Neck, joints.Head);
  line(
    BODY,
    0.09,
    [hips[0] - across, -0.02],
    joints.LeftUpperArm,
    joints.RightUpperArm,
    [hips[0] + across, -0.02],
    [hips[0] - across, -0.02],
  );
  context.fill();
  const crown = between(joints.Neck, joints.Head, 2.1);
  line(SKIN, 0.17, between(joints.Neck, joints.Head, 1.6), crown);
  const glance = 0.6 * (joints.Nose[0] - joints.Head[0]);
  for (const side of [-0.032, 0.032]) {
    const x = joints.Head[0] + glance + side;
    line(DARK, 0.018, [x, crown[1] - 0.012], [x, crown[1]]);
  }
  for (const side of ["Left", "Right"].sort((a, b) => joints[`${a}Hand`][2] - joints[`${b}Hand`][2])) {
    const [shoulder, elbow, wrist, tip] = ["UpperArm", "LowerArm", "Hand", "Tip"].map((bone) => joints[side + bone]);
    line(SLEEVE, 0.075, shoulder, elbow, wrist);
    line(SKIN, 0.075, between(wrist, tip, 0.25), between(wrist, tip, 0.75));
  }
  canvas.dataset.hands = JSON.stringify([joints.LeftHand, joints.RightHand]);
}
