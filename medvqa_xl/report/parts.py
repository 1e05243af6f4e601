"""Puts the tables, figures and findings together. Add a table or a figure here."""

from medvqa_xl.report import figures
from medvqa_xl.report.cells import Cell, distinct, grouped
from medvqa_xl.report.comparable import make_comparable
from medvqa_xl.report.content import Figure, Part, Section, Table
from medvqa_xl.report.effects import Pair, gain_pairs, gap_pairs
from medvqa_xl.report.examples import choose_examples
from medvqa_xl.report.figures.curves import curve_figures
from medvqa_xl.report.figures.heat_maps import gain_heat_map, gap_heat_map
from medvqa_xl.report.figures.overview import gains_figure, overview_figure
from medvqa_xl.report.figures.states import state_blocks
from medvqa_xl.report.summary import findings
from medvqa_xl.report.summary.caveats import caveats
from medvqa_xl.report.tables import accuracy, answers, effects
from medvqa_xl.report.tables.significance import significance_table
from medvqa_xl.report.tables.tuning import tuning_tables


def make_parts(cells: list[Cell], notes: list[str]) -> list[Part]:
    """Accuracy tables, which name no dataset version, and synthetic data are each kept apart."""
    kinds = grouped(cells, lambda cell: (cell.synthetic, cell.digest is None))
    if len(kinds) > 1:
        notes.append(
            "Runs, accuracy tables and synthetic data are not known to share items, so each kind "
            "has a part of its own, and nothing is compared across parts."
        )
    with figures.style():
        return [_part(kinds[kind], [] if i else notes) for i, kind in enumerate(sorted(kinds))]


def _part(cells: list[Cell], notes: list[str]) -> Part:
    cells = make_comparable(cells, notes)
    gains = gain_pairs(cells)
    notes += caveats(cells, gains)
    sections = _sections(cells, gains, notes)
    tables = {b.name: b.rows for each in sections for b in each.blocks if isinstance(b, Table)}
    filled = [
        Section(each.name, each.title, blocks)
        for each in sections
        if (blocks := [b for b in each.blocks if isinstance(b, Figure) or b.rows])
    ]
    examples = choose_examples(cells, notes)
    synthetic, kind = cells[0].synthetic, "tables" if cells[0].digest is None else "runs"
    models = distinct(cell.model for cell in cells)
    title = models[0] if len(models) == 1 else f"{len(models)} models"
    scenarios = distinct(cell.scenario for cell in cells)
    title += f" on {', '.join(scenarios).upper()}"
    title += ", from accuracy tables" if kind == "tables" else ""
    return Part(
        name=f"synthetic-{kind}" if synthetic else kind,
        title=f"SYNTHETIC DATA, not a medical result: {title}" if synthetic else title,
        synthetic=synthetic,
        scenarios=scenarios,
        findings=findings(cells, tables),
        notes=distinct(notes),
        overview=overview_figure(cells, gains),
        sections=filled,
        examples=examples,
    )


def _sections(cells: list[Cell], gains: list[Pair], notes: list[str]) -> list[Section]:
    gaps, gaps_by_language = effects.gap_tables(gap_pairs(cells))
    gain, agreement, gains_by_language = effects.gain_tables(gains)
    chosen, sweep = tuning_tables(cells)
    contents: dict[tuple[str, str], list[Table | Figure | None]] = {
        ("gaps", "Language gaps"): [
            accuracy.accuracy_table(cells),
            gap_heat_map(cells, gaps_by_language),
            gaps,
            gaps_by_language,
            *accuracy.average_tables(cells, notes),
        ],
        ("steering", "Steering"): [
            gains_figure(cells, gain),
            significance_table(gains),
            accuracy.steering_table(cells),
            gain_heat_map(cells, gains_by_language),
            gain,
            agreement,
            accuracy.ablation_table(cells),
            effects.head_to_head_table(gains),
            gains_by_language,
        ],
        ("settings", "Settings"): [chosen, *curve_figures(cells), sweep],
        ("states", "Hidden states"): [*state_blocks(cells)],
        ("checks", "Checks"): [
            effects.image_check_table(gains),
            *answers.bias_tables(cells),
            answers.inputs_table(cells),
        ],
    }
    return [Section(*names, list(filter(None, blocks))) for names, blocks in contents.items()]
