"""What an answer says, in words for the page."""

from handspan.corrections.tracks import Roster
from handspan.model.answers import Answer, Edit
from handspan.model.tracks import person_name

GAZE_TARGETS = {"background": "on the background", "ambiguous": "ambiguous", "missing": "missing"}


def person_words(name: str) -> str:
    return "the wearer" if name == "wearer" else f"person {name}" if name.isdecimal() else name


def part_words(name: str, part: str) -> str:
    return f"{person_words(name)}'s {'arm or leg' if part == 'body' else part.replace('_', ' ')}"


def clock_time(seconds: float) -> str:
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    return f"{'-' * (seconds < 0)}{minutes}:{milliseconds / 1000:06.3f}"


def in_words(answer: Answer, edit: Edit, roster: Roster) -> str:
    """A clause, to follow `Saved:` or `Undone:`."""

    def called(person: int | None) -> str:
        return "someone" if person is None else person_words(roster.name_of(person))

    who, name = called(edit.person), "someone" if edit.person is None else roster.name_of(edit.person)
    part, frame = part_words(name, answer.part) if answer.part else who, f"frame {answer.frame}"
    when = "from {} to {}".format(*map(clock_time, answer.span)) if answer.span else f"on {frame}"
    match answer.kind:
        case "part" if answer.who is None and answer.part == "face":
            return f"there is someone, now {who}, {when}"
        case "part" if answer.x is not None:
            return f"{part} is at ({answer.x:.0f}, {answer.y:.0f}) {when}"
        case "part" | "state":
            return f"{part} is {'outside the picture' if answer.state == 'outside' else answer.state} {when}"
        case "swap":
            return f"{who}'s left and right hands are swapped {when}"
        case "name" if edit.person is not None:
            return f"{person_words(person_name(edit.person))} is called {answer.text}"
        case "ignore" | "keep":
            return f"{who} is {'ignored' if answer.kind == 'ignore' else 'no longer ignored'}"
        case "merge" if edit.moved_to is not None:
            return f"{who} is merged into {called(edit.moved_to)}{', and ignored, as one of them was' * edit.ignores}"
        case "merge":
            return f"it is still {who} {when}"
        case "apart":
            return f"{who} and {called(edit.other)} are different people"
        case "split":
            return (
                f"{who} is someone else, {called(edit.moved_to)}, from {frame}{', and is still ignored' * edit.ignores}"
            )
        case "nobody":
            return f"no one is missed {'at the mark ' * (answer.x is not None)}from {frame} to {answer.until}"
        case "skip":
            return f"the question about {part} from {frame} to {answer.until} is skipped"
        case "unskip":
            return "the skipped questions are asked again"
        case "gesture":
            return f"{part} makes {'a' if answer.text else 'no'} gesture {when}"
        case "phase":
            return f"{part} is in {f'a {answer.text}' if answer.text else 'no phase'} {when}"
        case "gaze" if answer.text:
            return f"the gaze is {GAZE_TARGETS.get(answer.text) or f'on {part_words(name, answer.text)}'} {when}"
    return f"{answer.kind.replace('_', ' ')} for {part} {when}"
