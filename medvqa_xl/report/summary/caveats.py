"""What is missing from the inputs, or could mislead."""

from collections.abc import Iterator

from dataset_builder.languages import ENGLISH
from medvqa_xl.report.cells import UNREADABLE, Cell, distinct, grouped
from medvqa_xl.report.effects import Pair
from medvqa_xl.study.files import BASELINE

# Below this many groups, cluster-robust intervals tend to be too narrow.
FEW_GROUPS = 20
NEARLY_ALWAYS = 0.9


def caveats(cells: list[Cell], gains: list[Pair]) -> list[str]:
    about_replies = [*_few_groups(cells), *_constant(cells), *_cut_off(cells)]
    return [*_totals_only(cells), *_unpaired(cells, gains), *about_replies]


def _totals_only(cells: list[Cell]) -> Iterator[str]:
    if sources := distinct(str(cell.source) for cell in cells if cell.answers is None):
        yield (
            f"There are totals but no replies in {', '.join(sources)}. Intervals clustered by "
            "group, answers fixed and broken, answer bias and examples need replies, from a study "
            "or from lm_eval --log_samples."
        )


def _unpaired(cells: list[Cell], gains: list[Pair]) -> Iterator[str]:
    paired = {pair.after for pair in gains}
    alone = (c for c in cells if c.run != BASELINE and c.language != ENGLISH and c not in paired)
    runs = grouped(alone, lambda cell: f"{cell.label} of {cell.model} on {cell.scenario}")
    for run, same in runs.items():
        yield (
            f"The run {run} has no baseline with the same settings in "
            f"{', '.join(cell.language for cell in same)}, so no gain there. "
            "Add a run with method=none."
        )


def _few_groups(cells: list[Cell]) -> Iterator[str]:
    groups = {c.scenario: c.answers["group"].nunique() for c in cells if c.answers is not None}
    if few := [f"{scenario} has {n}" for scenario, n in groups.items() if n < FEW_GROUPS]:
        yield f"With under {FEW_GROUPS} groups, intervals are rough: {', '.join(few)}."


def _constant(cells: list[Cell]) -> Iterator[str]:
    for cell in cells:
        if (cell.run, cell.language) == (BASELINE, ENGLISH) and cell.answers is not None:
            for answer, share in cell.answers["read"].value_counts(normalize=True).items():
                if answer != UNREADABLE and share >= NEARLY_ALWAYS:
                    yield (
                        f'In English, {cell.model} answers "{answer}" to {share:.0%} of '
                        f"{cell.scenario}, so agreeing with it there shows little."
                    )


def _cut_off(cells: list[Cell]) -> Iterator[str]:
    for model, own in grouped(cells, lambda cell: cell.model).items():
        tables = [c.answers for c in own if c.run == BASELINE and c.answers is not None]
        lost = sum(
            (each["cut_off"].eq(True) & each["read"].eq(UNREADABLE)).sum() for each in tables
        )
        if lost:
            yield (
                f"{lost:,} of {model}'s {sum(map(len, tables)):,} unsteered replies reached the "
                "token limit without an answer. Unless they repeat themselves, raise max_gen_toks."
            )
