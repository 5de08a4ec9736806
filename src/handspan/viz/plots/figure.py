"""What all plots share."""

import io
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from handspan.corrections.corrected_run import CorrectedRun
from handspan.runs.people import longest_seen, people_who_matter

WIDTH_IN = 9.0
MOST_PEOPLE = 8
# Okabe and Ito's, which readers with colour blindness can tell apart.
BLUE, ORANGE, SKY = "#0072B2", "#D55E00", "#A9D6F0"
GREY, PALE = "#9A9A9A", "#EEEEEE"


class NotebookFigure(Figure):
    """A notebook shows it once, as a cell's value. Pyplot does not know it, so plots made in a loop do not pile up."""

    def __init__(self, title: str, height_in: float, width_in: float = WIDTH_IN) -> None:
        super().__init__((width_in, height_in), layout="constrained")
        self.suptitle(literal(title), x=0.01, ha="left", fontsize="medium", fontweight="bold")

    def show(self, warn: bool = True) -> None:
        """Open it in a window, from a script."""
        from matplotlib import pyplot

        pyplot.figure(self)
        pyplot.show()

    def _repr_png_(self) -> bytes:
        self.savefig(data := io.BytesIO(), format="png")
        return data.getvalue()


def literal(text: str) -> str:
    """Matplotlib reads what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def spoken(name: str) -> str:
    """`1 face` would read as a count."""
    return f"person {name}" if name.isdecimal() else name


def people_to_show(run: CorrectedRun) -> tuple[dict[int, str], str]:
    """Names by number, and words for the title if that is not everyone."""
    everyone = people_who_matter(run)
    shown = {person: run.tracks.roster.name_of(person) for person in longest_seen(everyone, MOST_PEOPLE)}
    return shown, f" (the {len(shown)} of {len(everyone)} people seen longest)" * (len(shown) < len(everyone))


def label_rows(axes: Axes, labels: Iterable[str]) -> None:
    """From the top down."""
    texts = list(map(literal, labels))
    axes.set_yticks(range(len(texts)), texts)
    axes.set_ylim(max(len(texts), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def say_instead(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.85, text, ha="center", va="center", color="dimgrey", transform=axes.transAxes)
