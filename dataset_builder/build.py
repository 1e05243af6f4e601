"""Joins upstream items with our translations."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from dataset_builder.errors import MedVqaError
from dataset_builder.items import LETTERS, SPLITS, Halves, Item, Row
from dataset_builder.languages import LANGUAGES
from dataset_builder.scenarios import SCENARIOS, get_scenario
from dataset_builder.translations import Translation, Translations


def collect_items(scenarios: Iterable[str]) -> list[Item]:
    """The scenarios' English items, with each group's items together."""
    wanted = {get_scenario(code).code for code in scenarios}
    by_source: dict[str, list[str]] = defaultdict(list)
    for scenario in SCENARIOS.values():
        if scenario.code in wanted:
            by_source[scenario.source].append(scenario.code)

    items: list[Item] = []
    for source, codes in by_source.items():
        module = import_module(f"dataset_builder.sources.{source.replace('-', '_')}")
        found = [item for item in module.items() if item.scenario in codes]
        items += sorted(found, key=lambda item: item.group)
    _check_keys(items)
    return items


def translate_items(items: Iterable[Item]) -> Halves:
    """Each item in every language. Copies of an image stay adjacent, so Parquet stores one."""
    translations = cache(lambda code, source: Translations(LANGUAGES[code], source))
    halves: Halves = {split: [] for split in SPLITS}
    for item in items:
        for code in LANGUAGES:
            translation = translations(code, SCENARIOS[item.scenario].source).of(item)
            halves[item.split].append(_row(item, code, translation))
    return halves


def _row(item: Item, language: str, translation: Translation) -> Row:
    question, options = translation.text
    return Row(
        id=item.id,
        scenario=item.scenario,
        language=language,
        images=list(item.images),
        question=question,
        options=[options[position] for position in item.option_order or range(len(options))],
        answer=item.answer,
        group=item.group,
        anatomy=item.anatomy.value,
        factor=item.factor.value,
        source=item.source,
        license=item.license,
        translation=translation.how_made,
        flags=list(item.flags),
    )


def _check_keys(items: list[Item]) -> None:
    first_asked: dict[object, Item] = {}
    for item in items:
        allowed = tuple(LETTERS[: len(item.text.options)]) or ("yes", "no")
        if item.answer not in allowed:
            raise MedVqaError(f"{item.id} has the answer {item.answer!r}; use one of {allowed}.")
        asked = (item.text, item.option_order, *(image["bytes"] for image in item.images))
        twin = first_asked.setdefault(asked, item)
        if twin.answer != item.answer:
            raise MedVqaError(
                f"{twin.id} and {item.id} have the same image and question but different "
                "answers. Correct or remove one of them."
            )
