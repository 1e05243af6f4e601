"""What a report holds, before it takes the form of a page or of files."""

from dataclasses import dataclass, field
from typing import Any

from medvqa_xl.report.cells import Cell, grouped

Row = dict[str, Any]
ALL = "all"


@dataclass(frozen=True)
class Basis:
    """What a table or figure rests on."""

    n: str
    split: str
    dataset: str
    averaging: str

    def __str__(self) -> str:
        return (
            f"n: {self.n}. Split: {self.split}. Dataset: {self.dataset}. "
            f"Averaging: {self.averaging}."
        )


def basis_of(cells: list[Cell], averaging: str) -> Basis:
    if not cells or cells[0].digest is None:
        dataset = "version not stated in the accuracy tables"
        basis = (f"{len(cells)} cells, items not stated", "not stated", dataset)
    else:
        firsts = [same[0] for same in grouped(cells, lambda cell: cell.scenario).values()]
        basis = (
            ", ".join(f"{cell.scenario.upper()} {cell.items}" for cell in firsts) + " items a cell",
            "test",
            ", ".join(f"{cell.scenario.upper()} {cell.digest}" for cell in firsts),
        )
    mark = "SYNTHETIC, " if any(cell.synthetic for cell in cells) else ""
    return Basis(basis[0], basis[1], mark + basis[2], averaging)


@dataclass(frozen=True)
class Table:
    name: str  # Of its files, and in report.json.
    title: str
    caption: str
    basis: Basis
    rows: list[Row]
    shown: list[str] | None = None  # The columns of the page and of LaTeX. None shows all.
    folded: bool = False


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    png: bytes
    narrow_png: bytes | None = None  # For small screens, where other figures scroll sideways.


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: list[Table | Figure]


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    evidence: str
    details: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Part:
    """Cells that may be averaged together, and all that is said about them."""

    name: str
    title: str
    synthetic: bool
    scenarios: list[str]
    findings: list[Finding]
    notes: list[str]
    overview: Figure | None
    sections: list[Section]
    examples: list[Row] = field(default_factory=list)

    @property
    def blocks(self) -> list[Table | Figure]:
        first = [self.overview] if self.overview else []
        return [*first, *(block for section in self.sections for block in section.blocks)]
