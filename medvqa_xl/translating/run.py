"""Translates the texts that a language lacks, and adds them to the user's folder."""

import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from dataset_builder.build import Incomplete, collect_items
from dataset_builder.errors import MedVqaError, some_of
from dataset_builder.files import lock_for, user_languages
from dataset_builder.items import Text
from dataset_builder.lettered import lettered
from dataset_builder.parallel import run_kept
from dataset_builder.parquet import digest_rows
from dataset_builder.scenarios import RESTRICTED, SCENARIOS
from dataset_builder.sources.mmxu import draw
from dataset_builder.store import Store
from dataset_builder.translations import Translations
from medvqa_xl.text_models import refuse_remote
from medvqa_xl.translating.steps import Steps

UNFINISHED = "unfinished.jsonl"


class Asked(NamedTuple):
    id: str
    scenario: str
    fingerprint: str
    english: Text

    @property
    def source(self) -> str:
        return SCENARIOS[self.scenario].source


def texts_of(scenarios: list[str], mmxu: Path | None) -> list[Asked]:
    try:
        items, _ = collect_items([code for code in scenarios if not (mmxu and code in RESTRICTED)])
    except Incomplete as error:
        rest = f"\n\nTo translate the rest now, give --scenarios {','.join(error.available)}"
        raise MedVqaError(f"{error}{rest if error.available else ''}") from error
    asked = [Asked(i.id, i.scenario, i.fingerprint, i.text) for i in items]
    entries = [entry for half in draw(mmxu).values() for entry in half] if mmxu else []
    return asked + [
        Asked(f"siu_mimic-{each.id}", "siu_mimic", each.text.fingerprint, each.text)
        for each in entries
    ]


def translate(
    steps: Steps, asked: list[Asked], redo: bool, allow_restricted: bool, dry: bool
) -> str:
    language = steps.language
    folder = user_languages() / language.code
    with lock_for(folder):
        known = {source: Translations(language, source) for source in {a.source for a in asked}}
        todo = {a.fingerprint: a for a in asked if known[a.source].needs(a.fingerprint, redo)}
        if not allow_restricted and any(each.scenario in RESTRICTED for each in todo.values()):
            for option, step in (("--draft", steps.drafter), ("--refine", steps.refiner)):
                if step and step.remote:
                    raise refuse_remote(step.name, option)
        if not todo:
            again = "" if redo else " To replace those that come with the package, give --redo."
            return f"Every text has its {language.name} translation.{again}\n{_rates(steps, asked)}"
        work = _Work(steps, todo, folder / UNFINISHED)
        if dry:
            return work.plan()
        for step in filter(None, (steps.drafter, steps.refiner)):
            step.prepare()
        print(work.plan(), file=sys.stderr)
        entries = work.run()
        for source, translations in known.items():
            keys = {each.fingerprint for each in asked if each.source == source}
            translations.add([entry for entry in entries if entry["source"] in keys])
        if work.unusable:
            raise MedVqaError(
                f"{len(entries):,} texts are done. {len(work.unusable):,} have no translation: "
                f"{some_of(work.unusable)}.\nRun the same command to try them again, perhaps with "
                f"another model, or add their lines in {folder}."
            )
        work.forget()
    return f"Wrote {len(entries):,} texts to {folder}. Now run `medvqa-xl build`.\n" + _rates(
        steps, asked
    )


class _Work:
    """Each step's result is on disk as soon as it arrives."""

    def __init__(self, steps: Steps, todo: dict[str, Asked], file: Path) -> None:
        self.steps, self.file = steps, file
        self.refiner = steps.refiner.name if steps.refiner else None
        self.drafts = {digest_rows([steps.drafter.name, key]): each for key, each in todo.items()}
        self.final_key = {key: digest_rows([key, self.refiner]) for key in self.drafts}
        self.unusable: list[str] = []

    def plan(self) -> str:
        keys = {*self.drafts, *self.final_key.values()}
        done = Store(self.file).read(keys) if self.file.exists() else {}

        def amount(left: list[str]) -> str:
            size = sum(len(lettered(self.drafts[key].english)) for key in left)
            return f"{len(left):,} texts, {size:,} characters of English"

        undrafted = [key for key in self.drafts if key not in done]
        lines = [f"To draft with {self.steps.drafter.name}: {amount(undrafted)}."]
        if self.refiner:
            unrefined = [key for key, final in self.final_key.items() if final not in done]
            lines.append(
                f"To refine with {self.refiner}: {amount(unrefined)}, each with its draft, the "
                f"rules and its terms from a glossary of {len(self.steps.glossary):,}."
            )
        return "\n".join(lines)

    def run(self) -> list[dict[str, Any]]:
        steps, store = self.steps, Store(self.file)
        jobs = {key: (each, steps.draft, ()) for key, each in self.drafts.items()}
        found = run_kept(self._attempt, jobs, store, steps.drafter.workers, "Drafting")
        drafts = {key: _as_text(found[key]) for key in self.drafts if key in found}
        second = {
            self.final_key[key]: (self.drafts[key], steps.finish, (draft,))
            for key, draft in drafts.items()
        }
        workers = steps.refiner.workers if steps.refiner else 1
        finals = run_kept(self._attempt, second, store, workers, "Refining")
        if not steps.refiner:  # Such a draft would fail again, so the next run asks anew.
            store.forget([key for key in drafts if self.final_key[key] not in finals])
        return [
            self._entry(self.drafts[key], draft, _as_text(finals[self.final_key[key]]))
            for key, draft in drafts.items()
            if self.final_key[key] in finals
        ]

    def _attempt(self, job: tuple[Asked, Callable[..., Text], tuple[Text, ...]]) -> Text | None:
        asked, step, earlier = job
        try:
            return step(asked.english, *earlier)
        except ValueError as error:
            self.unusable.append(f"{asked.id} (source {asked.fingerprint}: {error})")
            return None

    def _entry(self, asked: Asked, draft: Text, final: Text) -> dict[str, Any]:
        drafter = self.steps.drafter.name
        refined = f", model-refined ({self.refiner})" if self.refiner else ""
        return {
            "source": asked.fingerprint,
            **final._asdict(),
            "translation": f"model-translated ({drafter}){refined}",
            "draft": draft._asdict(),
            "drafted_by": drafter,
            "refined_by": self.refiner,
            "date": date.today().isoformat(),
        }

    def forget(self) -> None:
        Store(self.file).forget({*self.drafts, *self.final_key.values()})
        if not self.file.stat().st_size:
            self.file.unlink()


def _as_text(saved: Any) -> Text:
    return Text(saved[0], tuple(saved[1]))


def _rates(steps: Steps, asked: list[Asked]) -> str:
    """The paper's Table 4: the share of items whose draft the second step changed."""
    lines = []
    for scenario in dict.fromkeys(each.scenario for each in asked):
        known = Translations(steps.language, SCENARIOS[scenario].source).by_fingerprint
        found = [known[each.fingerprint] for each in asked if each.scenario == scenario]
        if revised := [each.text != each.draft for each in found if each.draft]:
            share = f"{sum(revised) / len(revised):.1%}"
            lines.append(f"Revised in {scenario}: {sum(revised)} of {len(revised)} items, {share}")
    return "\n".join(lines)
