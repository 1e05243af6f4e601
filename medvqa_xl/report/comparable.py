"""Makes cells comparable, or refuses them."""

from dataclasses import replace
from functools import reduce

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import LANGUAGES
from dataset_builder.scenarios import SCENARIOS
from medvqa_xl.report.cells import ROLES, Cell, describe_setting, distinct, grouped


def make_comparable(cells: list[Cell], notes: list[str]) -> list[Cell]:
    """In the result, a scenario's cells share dataset, prompts, items and the order of items."""
    for same in grouped(cells, lambda cell: cell.scenario).values():
        _refuse_mixed(same, "digest", "dataset version")
    for same in grouped(cells, lambda cell: (cell.scenario, cell.language)).values():
        _refuse_mixed(same, "prompt", "prompt version")
    cells = [
        cell
        for same in grouped(cells, lambda cell: cell.model).values()
        for cell in _tell_runs_apart(_tell_models_apart(same, notes))
    ]
    models = distinct(cell.model for cell in cells)
    repeats = grouped(cells, lambda cell: (cell.model, cell.scenario, cell.label, cell.language))
    cells = [
        cell
        for same in grouped(map(_fullest, repeats.values()), lambda cell: cell.scenario).values()
        for cell in _on_shared_items(same, notes)
    ]
    return sorted(
        cells,
        key=lambda cell: (
            models.index(cell.model),
            list(SCENARIOS).index(cell.scenario),
            list(ROLES).index(cell.run) if cell.run in ROLES else len(ROLES),
            cell.label,
            list(LANGUAGES).index(cell.language),
        ),
    )


def _refuse_mixed(cells: list[Cell], field: str, name: str) -> None:
    sources = {getattr(cell, field): cell.source for cell in cells}
    if len(sources) > 1:
        listed = " and ".join(f"{value} in {source}" for value, source in sources.items())
        raise MedVqaError(
            f"The runs on {cells[0].scenario} differ in {name}: {listed}. Their scores cannot be "
            "compared. Report them separately, or run them again on one version."
        )


def _tell_models_apart(cells: list[Cell], notes: list[str]) -> list[Cell]:
    """A gain must come from steering alone, so other settings make another model."""
    model, groups = cells[0].model, distinct(filter(None, (cell.model_group for cell in cells)))
    differing = [
        name
        for name in distinct(name for cell in cells for name in cell.model_settings)
        if any(cell.model_settings.get(name) != cells[0].model_settings.get(name) for cell in cells)
    ]
    if not differing:
        if len(groups) > 1:
            raise MedVqaError(f"{model} is in the groups {' and '.join(groups)}. Give it one.")
        return [replace(cell, model_group=groups[0] if groups else None) for cell in cells]
    notes.append(f"Runs of {model} differ in {', '.join(differing)}, so count as separate models.")

    def settings(cell: Cell) -> str:
        shown = ["back end"] if "back end" in differing and _one_each(cells) else differing
        return ", ".join(f"{name} {cell.model_settings.get(name)}" for name in shown)

    return [replace(cell, model=f"{model} ({settings(cell)})") for cell in cells]


def _one_each(cells: list[Cell]) -> bool:
    """Whether the back end alone tells the settings apart."""
    back_ends = grouped(cells, lambda cell: cell.model_settings["back end"]).values()
    return all(cell.model_settings == same[0].model_settings for same in back_ends for cell in same)


def _tell_runs_apart(cells: list[Cell]) -> list[Cell]:
    named = []
    for same in grouped(cells, lambda cell: (cell.model, cell.scenario, cell.run)).values():
        several = len({describe_setting(cell.setting) for cell in same}) > 1
        for cell in same:
            parts = [describe_setting(cell.setting) if several else "", cell.setting_label]
            named.append(replace(cell, setting_label=", ".join(filter(None, parts))))
    return named


def _fullest(repeats: list[Cell]) -> Cell:
    """A run that is given twice counts once, if both agree."""
    best = max(repeats, key=lambda cell: (cell.items or 0, cell.answers is not None))
    for other in repeats:
        if best.answers is not None and other.answers is not None:
            agree = best.answers["read"].reindex(other.answers.index).equals(other.answers["read"])
        else:
            agree = best.items == other.items and abs(best.accuracy - other.accuracy) < 0.0051
        if not agree:
            raise MedVqaError(
                f"{best.model} has two different results for {best.label} on {best.scenario} in "
                f"{best.language}: {best.accuracy:.2f} in {best.source} and {other.accuracy:.2f} "
                f"in {other.source}. Give only one of them."
            )
    return best


def _on_shared_items(cells: list[Cell], notes: list[str]) -> list[Cell]:
    scenario, largest = cells[0].scenario, max(cells, key=lambda cell: cell.items or 0)
    ids = [cell.answers.index for cell in cells if cell.answers is not None]
    shared = reduce(lambda kept, more: kept[kept.isin(more)], ids) if ids else None
    count = largest.items if shared is None else len(shared)
    if count == 0:
        sources = " and ".join(distinct(str(cell.source) for cell in cells))
        raise MedVqaError(f"{sources} share no {scenario} item. Report them separately.")
    for cell in cells:
        if cell.answers is None and cell.items != count:
            raise MedVqaError(
                f"{cell.source} has totals over {cell.items} {scenario} items, and other runs have "
                f"{count}. Run it with --log_samples to compare the shared items, or leave it out."
            )
    if count != largest.items:
        notes.append(
            f"The runs on {scenario} cover different items, so all are compared on the {count} "
            f"that they share. {largest.source} has {largest.items}."
        )
    return [
        cell if cell.answers is None else cell.with_answers(cell.answers.loc[shared])
        for cell in cells
    ]
