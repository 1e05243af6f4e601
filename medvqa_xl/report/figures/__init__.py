"""The report's figures, and the look that they share."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import matplotlib
import matplotlib.figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.typing import ColorType

from dataset_builder.languages import ENGLISH, LANGUAGES
from medvqa_xl.report.cells import Cell, distinct

INK, GREY, BLUE, ORANGE = "#1c2430", "#8a94a3", "#1f66b3", "#d9731a"
DIVERGING = "RdBu"  # Losses red and gains blue, which colour-blind readers can tell apart.


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rc("font", size=9.5)
        matplotlib.rc("text", parse_math=False, color=INK)  # A model's name may hold a "$".
        matplotlib.rc("axes", edgecolor=GREY, titlesize=10, titlelocation="left", axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color="#e6e9ee")
        matplotlib.rc("legend", frameon=False)
        yield


def canvas(width: float, height: float, title: str, synthetic: bool) -> matplotlib.figure.Figure:
    """The title is drawn, so that a figure copied elsewhere still says what it shows."""
    figure = matplotlib.figure.Figure((width, height), layout="constrained")
    mark = "SYNTHETIC DATA. " if synthetic else ""
    figure.suptitle(mark + title, x=0.008, ha="left", size=11, weight="bold", wrap=True)
    return figure


def png(figure: matplotlib.figure.Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=150)
    return file.getvalue()


def colour_of(language: str) -> ColorType:
    others = [code for code in LANGUAGES if code != ENGLISH]
    return INK if language == ENGLISH else f"C{others.index(language)}"


def short(model: str, rivals: Iterable[str] = ()) -> str:
    """Without its owner or folder, unless that is what tells it from one of `rivals`."""
    name, *others = (re.sub(r"^[^ (]*/", "", each) for each in distinct([model, *rivals]))
    name = model if name in others else name
    glyphs = get_font(findfont(FontProperties())).get_charmap()
    name = "".join(letter if ord(letter) in glyphs else "?" for letter in name)
    return name if len(name) <= 44 else f"{name[:24]}…{name[-19:]}"


def row_label(cells: list[Cell], model: str, scenario: str) -> str:
    models = distinct(cell.model for cell in cells)
    return f"{short(model, models)}  {scenario.upper()}" if len(models) > 1 else scenario.upper()


def titled(cells: list[Cell], title: str) -> str:
    models = distinct(cell.model for cell in cells)
    return f"{short(models[0])}: {title}" if len(models) == 1 else title[0].upper() + title[1:]


def file_name(kind: str, cell: Cell, cells: list[Cell]) -> str:
    """Models are numbered, since their names may differ only in what a file name cannot hold."""
    models = distinct(each.model for each in cells)
    number = f"-model{models.index(cell.model) + 1}" if len(models) > 1 else ""
    return re.sub(r"[^a-z0-9]+", "-", f"{kind}{number}-{cell.scenario}-{cell.label}").strip("-")
