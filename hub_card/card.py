"""The dataset card. Every figure on it is counted from the rows."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import yaml

from dataset_builder.checks import RULE_CHECKS, Finding
from dataset_builder.items import CALIBRATION, FLAGS, SPLITS, TEST, Halves, Item, LeftOut
from dataset_builder.languages import BUNDLED, ENGLISH, get_language
from dataset_builder.parquet import digest_rows
from dataset_builder.reviews import BY_PEOPLE, MARKS, marks_of
from dataset_builder.scenarios import DEMO, RESTRICTED, SCENARIOS
from dataset_builder.shortcuts import best_guesses
from hub_card.configs import FORMAT_KEY, FORMAT_VERSION, WITHHELD_KEY, DataFiles, configs

EXAMPLE_LENGTH = 70
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


class Build(NamedTuple):
    items: list[Item]
    left_out: list[LeftOut]
    halves: Halves
    findings: list[Finding]
    withheld: Sequence[str] = ()  # Scenarios that a published dataset leaves its users to build.


def scenario_digest(halves: Halves, scenario: str) -> str:
    """Names one scenario's content, whichever other scenarios were built with it."""
    return digest_rows(
        (split, row) for split in SPLITS for row in halves[split] if row["scenario"] == scenario
    )


def render_card(build: Build, files: DataFiles, name: str = "") -> str:
    items, left_out, halves, findings, withheld = build
    present = {item.scenario for item in items}
    codes = [code for code in SCENARIOS if code in present]
    rows = halves[CALIBRATION] + halves[TEST]
    synthetic = codes[0] in DEMO
    sizes = Counter(row["language"] for row in rows)
    languages = [get_language(code) for code in sizes]
    shared = list(dict.fromkeys(r["language"] for r in rows if r["scenario"] not in RESTRICTED))
    header = {
        "pretty_name": "MedVQA-XL synthetic demo" if synthetic else "MedVQA-XL",
        "language": [code.partition("-")[0] for code in sizes],
        "license": sorted({item.license.lower() for item in items}),
        "task_categories": ["visual-question-answering"],
        "tags": ["medical", "multilingual", *(["synthetic"] if synthetic else [])],
        FORMAT_KEY: FORMAT_VERSION,
        **({WITHHELD_KEY: list(withheld)} if withheld else {}),
        "configs": configs(codes, shared, files, digest_rows(files.values())),
    }
    return TEMPLATES.get_template("card.md.jinja").render(
        header=yaml.safe_dump(header, sort_keys=False, default_flow_style=None),
        synthetic=synthetic,
        item_count=len(items),
        row_count=len(rows),
        name=name or ("medvqa-xl-demo" if synthetic else "medvqa-xl"),
        languages=languages,
        added=[each.code for each in languages if each.code not in BUNDLED],
        withheld=withheld,
        translated={code: count for code, count in sizes.items() if code != ENGLISH},
        by_people=Counter((row["language"], mark) for row in rows for mark in marks_of(row)),
        marks=MARKS,
        sources={SCENARIOS[code].source for code in codes},
        scenarios=[_summary(code, items, halves) for code in codes],
        left_out=left_out,
        findings={
            fault: sum(each.check == name for each in findings)
            for name, fault in RULE_CHECKS.items()
        },
        flag_meanings=FLAGS,
        how_made=Counter(row["translation"].partition(BY_PEOPLE)[0] for row in rows),
        flags=Counter(flag for item in items for flag in item.flags),
    )


def _summary(code: str, all_items: list[Item], halves: Halves) -> dict[str, Any]:
    items = [item for item in all_items if item.scenario == code]
    tested = [item for item in items if item.split == TEST]
    example = min(
        tested, key=lambda item: (item.flags, abs(len(item.text.question) - EXAMPLE_LENGTH))
    )
    return {
        "scenario": SCENARIOS[code],
        "digest": scenario_digest(halves, code),
        "source": items[0].source,
        "sizes": Counter(item.split for item in items),
        "languages": list(
            dict.fromkeys(r["language"] for r in halves[TEST] if r["scenario"] == code)
        ),
        "groups": len({item.group for item in items}),
        "counts": {
            "anatomy": _per_half([(item.anatomy.value, item.split) for item in items]),
            SCENARIOS[code].factor: _per_half([(item.factor.value, item.split) for item in items]),
            "answer": _per_half([(item.answer, item.split) for item in items]),
        },
        "guesses": {"all": best_guesses(items), "test": best_guesses(tested)},
        "anatomy_by": Counter(item.anatomy.made_by for item in items),
        "factor_by": Counter(item.factor.made_by for item in items),
        "example": [
            row for row in halves[TEST] if row["id"] == example.id and code not in RESTRICTED
        ],
    }


def _per_half(pairs: list[tuple[str, str]]) -> dict[str, list[int]]:
    counts = Counter(pairs)
    return {value: [counts[value, split] for split in SPLITS] for value, _ in sorted(counts)}
