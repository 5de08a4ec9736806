// The panel of question mode. A question is worded from the frame on screen, so that yes means what is shown.

import { box, byId, element, listEntry, paragraph, update } from "./dom.js";
import { isInPicture, rowOf } from "./parts.js";
import { session } from "./session.js";
import { button } from "./shortcuts.js";
import { hasProblems, lookAgainButton } from "./watching.js";
import { counted, framesInWords, partTitle, personTitle, plural, roughly, whose } from "./words.js";

const UP_NEXT = 4;
const PRIMARY = { className: "primary" };
const ABOUT_A_VISIBLE_HAND = {
  where: (hand) => `Is ${hand} in the bold ring?`,
  visible: (hand) => `Can you see ${hand} in the bold ring?`,
  swapped: (hand, other) => `Is this ${hand}, and not their ${other}?`,
  pose: (hand) => `Is ${hand} really in this unusual pose?`,
};
const ABOUT_PEOPLE = { same_person: "Same person?", someone: "Someone missed?" };

const [heading, choices, rest] = [box("stack"), box("choices"), box("stack")];

function aboutHand(asked) {
  const [row, name] = [rowOf(asked), session.nameOf(asked.person)];
  const hand = whose(name, asked.part);
  const titles = {
    visible: ABOUT_A_VISIBLE_HAND[asked.question.reason](hand, asked.part === "left_hand" ? "right" : "left"),
    hidden: `Is ${hand} hidden?`,
    outside: `Is ${hand} outside the picture?`,
  };
  const otherwise =
    row?.state !== "visible"
      ? "If you can see it, click the middle of the hand."
      : asked.question.reason === "swapped"
        ? "If it is the other hand, swap sides."
        : "If it is elsewhere, click the middle of the hand.";
  const disabled = !row;
  return {
    title: row ? titles[row.state] : `Where is ${hand}?`,
    advice: row ? otherwise : `${personTitle(name)} is not tracked on this frame.`,
    buttons: [
      button("confirm", !row || row.state === "visible" ? "Yes" : `Yes, it is ${row.state}`, { ...PRIMARY, disabled }),
      button("hidden", "Hidden", { disabled }),
      button("outside", "Outside", { disabled }),
      button("swap", "Swap sides", { disabled }),
    ],
  };
}

function aboutPeople({ question }) {
  const yesOrNo = (yes, no) => [button("confirm", yes, PRIMARY), button("no", no)];
  if (question.reason === "same_person") {
    const advice = "Compare the one in the bold ring with the one below.";
    return { title: "Is this the same person?", advice, buttons: yesOrNo("Yes, the same", "No, different") };
  }
  if (question.x !== null) {
    const advice = isInPicture([question.x, question.y])
      ? "If their face is beside the mark, click it."
      : "Their head would be beyond the picture.";
    return { title: "Is there someone at the mark?", advice, buttons: yesOrNo("Yes, add them", "No one") };
  }
  return {
    title: "Has someone been missed here?",
    advice: "If so, click their face.",
    buttons: [button("no", "No one")],
  };
}

function outlook() {
  const { answers, errors_left: left, next_ten: gain } = session.state.outlook;
  const next = session.state.open > 10 ? "The next ten questions" : "The questions left";
  const gained = roughly(gain) ? `about ${counted(roughly(gain))}` : "almost none";
  const remains = roughly(left)
    ? `Errors probably left: about ${counted(roughly(left))}, counting each hand on each frame.`
    : "Probably no errors are left.";
  const text = [`${plural(answers, "answer")} given.`, remains];
  if (session.state.open && roughly(left)) text.push(`${next} would mend ${gained}.`);
  return element("p", { id: "outlook" }, text.join(" "));
}

function entry(question, open) {
  const what = question.part ? partTitle(question.person, question.part) : ABOUT_PEOPLE[question.reason];
  return listEntry(session.inRun(question.run, what), `frame ${question.frame}`, () => open(question));
}

export function questionPanel(asked, inset, upNext, open) {
  const { title, advice, buttons } = asked.part ? aboutHand(asked) : aboutPeople(asked);
  const { frame, start_frame: first, end_frame: last } = asked.question;
  update(heading, element("h2", {}, title), paragraph(advice));
  update(choices, buttons, button("skip", "Skip"));
  update(
    rest,
    session.shot.frame === frame
      ? paragraph(`Doubtful for ${framesInWords(first, last)}.`)
      : button("questions", `This is another frame. Back to ${frame}`, { className: "astray" }),
    outlook(),
    upNext.length && element("h3", {}, session.current.gaze ? "Up next: first what affects gaze" : "Up next"),
    box(
      "list",
      upNext.slice(0, UP_NEXT).map((question) => entry(question, open)),
    ),
  );
  if (!heading.isConnected) byId("panel").replaceChildren(heading, choices, inset, rest);
}

export function emptyPanel(askSkipped) {
  const { skipped, runs } = session.state;
  const reasons = [
    [hasProblems(), "The questions of a run that cannot be shown are left out."],
    [runs.some((run) => run.stop < run.total), "Tracking has not finished, so more may come."],
    [true, "Your answers are in the run, and in every export from it."],
  ];
  update(
    byId("panel"),
    element("h2", {}, runs.every((run) => run.problem) ? "No question can be shown" : "No questions left"),
    paragraph(reasons.find(([applies]) => applies)[1]),
    hasProblems() && lookAgainButton(),
    outlook(),
    skipped && element("button", { onclick: askSkipped }, `Ask the ${counted(skipped)} skipped again`),
    button("browse", "Browse the video"),
  );
}
