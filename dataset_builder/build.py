"""Joins upstream items with our translations."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from dataset_builder.errors import MedVqaError
from dataset_builder.items import SPLITS, Halves, Item, LeftOut, Row, allowed_answers
from dataset_builder.languages import LANGUAGES, required_languages
from dataset_builder.scenarios import RESTRICTED, SCENARIOS, get_scenario
from dataset_builder.translations import Translation, Translations
from dataset_builder.upstream import SourceError


class Incomplete(MedVqaError):
    """Some sources could not be had whole. `available` are the scenarios that could."""

    def __init__(self, problems: list[str], available: list[str]) -> None:
        super().__init__("\n\n".join(problems))
        self.available = available


def collect_items(
    scenarios: Iterable[str], skip_unmatched: bool = False
) -> tuple[list[Item], list[LeftOut]]:
    """The scenarios' English items, with each group's items together, and those left out."""
    wanted = {get_scenario(code).code for code in scenarios}
    if restricted := wanted & RESTRICTED.keys():
        raise MedVqaError(
            f"{restricted.pop()} needs files of your own. Run `medvqa-xl build --mmxu FILE --mimic "
            "DIR`, and give `medvqa-xl translate` the same --mmxu."
        )
    by_source: dict[str, list[str]] = defaultdict(list)
    for scenario in SCENARIOS.values():
        if scenario.code in wanted:
            by_source[scenario.source].append(scenario.code)

    items, left_out, problems, available = [], [], [], []
    for source, codes in by_source.items():
        try:
            kept, dropped = _read_source(source, skip_unmatched)
        except SourceError as error:
            problems.append(str(error))
            continue
        items += sorted(
            (each for each in kept if each.scenario in codes), key=lambda each: each.group
        )
        left_out += dropped
        available += codes
    if problems:
        raise Incomplete(problems, available)
    _check_keys(items)
    return items, left_out


def _read_source(source: str, skip_unmatched: bool) -> tuple[list[Item], list[LeftOut]]:
    module = import_module(f"dataset_builder.sources.{source.replace('-', '_')}")
    found = module.items()
    kept = [each for each in found if isinstance(each, Item)]
    dropped = [each for each in found if isinstance(each, LeftOut)]
    unmatched = [f"  {each.id}: {each.reason}" for each in dropped if each.unmatched]
    can_go_on = {each.split for each in kept} == set(SPLITS)
    if unmatched and not (skip_unmatched and can_go_on):
        remedy = "Replace the files with the published ones"
        if can_go_on:
            remedy += ", or go on without these items: medvqa-xl build --skip-unmatched"
        heading = f"{module.UPSTREAM.title}: {len(unmatched)} of our items do not match its files."
        raise SourceError("\n".join([heading, *unmatched, remedy]))
    return kept, dropped


def translate_items(items: list[Item]) -> Halves:
    """Each item in every language. Copies of an image stay adjacent, so Parquet stores one."""
    translations = cache(lambda code, source: Translations(LANGUAGES[code], source))
    languages = {}
    for scenario in dict.fromkeys(item.scenario for item in items):
        own = [item for item in items if item.scenario == scenario]
        every = [translations(code, SCENARIOS[scenario].source) for code in LANGUAGES]
        languages[scenario] = [each for each in every if _joins(each, own)]
    halves: Halves = {split: [] for split in SPLITS}
    for item in items:
        for each in languages[item.scenario]:
            halves[item.split].append(_row(item, each.language.code, each.of(item)))
    return halves


def _joins(translations: Translations, items: list[Item]) -> bool:
    """What users translate themselves joins a scenario once it is whole."""
    code, scenario = translations.language.code, items[0].scenario
    lacking = sum(not translations.has(item) for item in items)
    if not lacking or code in required_languages(scenario):
        return True
    where = "--mmxu FILE" if scenario in RESTRICTED else f"--scenarios {scenario}"
    print(
        f"{scenario} is built without {code}: {lacking} of {len(items)} items lack a translation. "
        f"`medvqa-xl translate --language {code} {where}` makes them.",
        file=sys.stderr,
    )
    return False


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
        allowed = allowed_answers(len(item.text.options))
        if item.answer not in allowed:
            raise MedVqaError(f"{item.id} has the answer {item.answer!r}; use one of {allowed}.")
        asked = (item.text, item.option_order, *(image["bytes"] for image in item.images))
        twin = first_asked.setdefault(asked, item)
        if twin.answer != item.answer:
            raise MedVqaError(
                f"{twin.id} and {item.id} have the same image and question but different "
                "answers. Correct or remove one of them."
            )
