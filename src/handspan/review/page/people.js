// A card for each person: their picture, where they appear, and their name; to merge, split or ignore them.

import { box, element, paragraph, update } from "./dom.js";
import { colourOf } from "./drawing.js";
import { seek } from "./playback.js";
import { addressOf, mayEdit, save } from "./saving.js";
import { choose } from "./selection.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { isMeant } from "./slips.js";
import { percent, personName } from "./words.js";

const PORTRAIT_PIXELS = 128;
const PORTRAIT_REACH = 2.8; // times the part's semi-major axis

export const peopleList = box("stack");
let listed = { run: null, revision: null, people: [] };
let cards = new Map(); // by person; they last, so that a name being typed outlives another answer's saving

/** A row for each person, to tell the server whom the user means when they are not on screen. */
export const portraits = () => (listed.run === session.run ? listed.people.map(({ portrait }) => portrait) : []);

const say = (answer, ...people) => save(answer, { people, rows: portraits() });

class Card {
  #about = null;
  #picture = element("canvas", { width: PORTRAIT_PIXELS, height: PORTRAIT_PIXELS });
  #name = element("textarea", {
    rows: 1,
    spellcheck: false,
    maxLength: 80,
    onchange: () => this.#rename(),
    onkeydown: (event) => this.#key(event),
  });
  #share = paragraph();
  #jump = element(
    "button",
    { className: "portrait", onclick: () => this.#goToNext() },
    this.#picture,
    element("span", {}, "Go to"),
  );
  #others = element("select", { onchange: () => (this.#merge.disabled = !this.#others.value) });
  #merge = element("button", { disabled: true, onclick: () => isMeant() && this.#mergeWithChosen() }, "Merge");
  #ignore = element("button", {
    onclick: () => isMeant() && this.#say({ kind: this.#about.ignored ? "keep" : "ignore" }),
  });
  #split = element(
    "button",
    {
      title: "Someone else from this frame on",
      onclick: () => mayEdit() && this.#say({ kind: "split", frame: session.shot.frame }),
    },
    "Split here",
  );
  element = box(
    "person",
    this.#jump,
    this.#name,
    box("line", this.#split, this.#ignore),
    box("line whole", this.#share, this.#others, this.#merge),
  );

  show(about, everyone) {
    const { person, name, ignored, appearances } = (this.#about = about);
    const { start, stop } = session.current;
    const frames = appearances.reduce((total, [first, last]) => total + last - first + 1, 0);
    if (document.activeElement !== this.#name) this.#name.value = name;
    this.#name.ariaLabel = `Name of ${personName(name)}`;
    this.#name.disabled = this.#split.disabled = !person;
    this.#share.textContent = `${frames < 0.01 * (stop - start) ? "<1%" : percent(frames / (stop - start), 0)} in view`;
    this.#jump.title = this.#jump.ariaLabel = `Go to where ${personName(name)} next appears`;
    this.#ignore.textContent = ignored ? "Keep" : "Ignore";
    this.#others.ariaLabel = `Who ${personName(name)} really is`;
    const others = everyone.filter((other) => other !== about);
    const option = (other) => element("option", { value: other.person }, personName(other.name));
    update(this.#others, element("option", { value: "" }, "Is really…"), others.map(option));
    this.#others.disabled = !others.length;
    this.#merge.disabled = !this.#others.value;
    this.element.classList.toggle("ignored", ignored);
    this.element.style.setProperty("--colour", colourOf(person));
  }

  async showPortrait() {
    const { portrait } = this.#about;
    if (!portrait.centre || !portrait.axes) return;
    const square = [...portrait.centre, PORTRAIT_REACH * portrait.axes[0]].map(Math.round);
    const image = await server.quietly(server.portrait(session.run, portrait.frame, ...square));
    if (!image || portrait !== this.#about.portrait) return;
    this.#picture.getContext("2d").drawImage(image, 0, 0, PORTRAIT_PIXELS, PORTRAIT_PIXELS);
    this.#picture.dataset.frame = portrait.frame;
  }

  #say(answer) {
    return say({ person: addressOf(this.#about.person), ...answer }, this.#about.person);
  }

  #key(event) {
    const { key } = event;
    if (key === "Enter") event.preventDefault();
    if (key === "Escape") this.#name.value = this.#about.name;
    if (key === "Escape" || key === "Enter") this.#name.blur();
  }

  async #rename() {
    const text = this.#name.value.trim() || String(this.#about.person);
    if (text === this.#about.name || !(await this.#say({ kind: "name", text }))) this.#name.value = this.#about.name;
  }

  #mergeWithChosen() {
    const [other, into] = [this.#about.person, Number(this.#others.value)];
    [this.#others.value, this.#merge.disabled] = ["", true];
    return say({ kind: "merge", person: addressOf(into), other: addressOf(other) }, into, other);
  }

  #goToNext() {
    const { appearances, portrait } = this.#about;
    const [first] = appearances.find(([first]) => first > session.frame) ?? appearances[0];
    choose({ pointedOut: portrait }); // choosing them would push the cards from under a second click
    return seek(first);
  }
}

export async function showPeople() {
  const { run } = session.shot;
  const revision = `${session.shot.revision} ${session.current.problem}`; // portraits come once the video is back
  if (listed.run === run && listed.revision === revision) return;
  if (listed.run !== run) (([cards, listed] = [new Map(), { run, people: [] }]), peopleList.replaceChildren());
  listed.revision = revision;
  const people = await server.quietly(server.get(`runs/${run}/people`));
  if (!people || listed.run !== run || listed.revision !== revision) return;
  listed.people = people;
  const shown = new Map(people.map(({ person }) => [person, cards.get(person) ?? new Card()]));
  const isSameCast = [...shown.keys()].join() === [...cards.keys()].join();
  cards = shown;
  for (const about of people) cards.get(about.person).show(about, people);
  if (!isSameCast) peopleList.replaceChildren(...[...cards.values()].map((card) => card.element));
  for (const card of shown.values()) await card.showPortrait();
}
