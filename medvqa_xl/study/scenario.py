"""One scenario's study: calibrate, tune, then test every method."""

from dataclasses import replace
from typing import get_args

from dataset_builder.items import CALIBRATION, TEST
from dataset_builder.languages import ENGLISH
from dataset_builder.scenarios import DEMO
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_version
from medvqa_xl.study import files
from medvqa_xl.study.answering import answer_all
from medvqa_xl.study.command import lm_eval_command
from medvqa_xl.study.files import BASELINE, FIXED, TUNED, RunSetting
from medvqa_xl.study.plan import ABLATIONS, VECTORS, Criterion, Plan
from steering.calibration import CalibrationHalf, origin_of
from steering.engine import Engine
from steering.methods import STATE_METHODS, Context
from steering.methods.states import next_language
from steering.sweep import Scores, Setting, best, folds_of, sweep
from steering.vector_files import Calibrated, Cell, save_vectors


class ScenarioRun:
    def __init__(
        self, plan: Plan, engine: Engine, scenario: str, fixed: Setting, settings: list[Setting]
    ) -> None:
        self.plan, self.engine, self.scenario = plan, engine, scenario
        self.fixed, self.settings = fixed, settings
        self.data = open_scenario(scenario)
        self.cells = [Cell(scenario, language) for language in plan.targets]
        self.folder = plan.out / scenario
        self.unfinished = self.folder / f"unfinished-{engine.ranks.own}.jsonl"
        half = self.data.rows(CALIBRATION, ENGLISH)[: plan.limit]
        groups = [row["group"] for row in half[: plan.calibration_items]]
        self.calibration_items = len(groups) if len(groups) < len(half) else None
        self.tuning_items, self.folds = len(groups[: plan.tuning_items]), len(folds_of(groups))
        self.rows = [
            row for code in plan.languages for row in self.data.rows(TEST, code)[: plan.limit]
        ]

    def run(self) -> None:
        plan, name = self.plan, self.scenario
        lenders = map(next_language, self.cells) if "wrong-language" in plan.extras else ()
        layers = tuple(sorted({setting.layer for setting in self.settings}))
        half = CalibrationHalf(
            self.engine,
            [*self.cells, *lenders],
            layers,
            self.calibration_items or plan.limit,
            self.unfinished,
            f"{name}, 1 of 3: calibrating",
        )
        scores = sweep(
            self.engine,
            half,
            self.cells,
            self.settings,
            plan.max_gen_toks,
            self.unfinished,
            f"{name}, 2 of 3: trying {len(self.settings)} settings",
            self.tuning_items,
        )
        runs = self.runs(scores)
        contexts = {each: self._context(half, run) for each, run in runs.items()}
        title = f"{name}, 3 of 3: testing {len(runs)} runs"
        replies, states = answer_all(runs, contexts, self.rows, plan.max_gen_toks, title)
        if self.engine.ranks.own == 0:
            self._save_vectors(half, runs[TUNED])
            study = files.ScenarioStudy(self.record(runs, scores), self.rows, replies, states)
            files.write_scenario(plan.out, study)
        self.engine.ranks.gather(None)
        self.unfinished.unlink()

    def runs(self, scores: Scores) -> dict[str, RunSetting]:
        def steered(setting: Setting | None) -> RunSetting:
            return RunSetting("xlrepe", *setting) if setting else RunSetting("none")

        tuned = best(scores, self.plan.criterion)
        runs = {BASELINE: steered(None), FIXED: steered(self.fixed), TUNED: steered(tuned)}
        (other,) = set(get_args(Criterion)) - {self.plan.criterion}
        runs[f"tuned-by-{other}"] = steered(best(scores, other))
        for method in self.plan.extras:
            setting = self.fixed if method in ABLATIONS else tuned or self.fixed
            runs[method] = RunSetting(method, *(setting if method in STATE_METHODS else ()))
        return runs

    def _context(self, half: CalibrationHalf, run: RunSetting) -> Context:
        layer = run.layer or 0
        return Context(
            self.engine,
            layer,
            run.strength or 0,
            vectors=lambda cells: {cell: half.vectors(cell, layer) for cell in cells},
            calibration_half=lambda _: half,
            keep_in=self.unfinished,
        )

    def _save_vectors(self, half: CalibrationHalf, run: RunSetting) -> None:
        if run.layer is not None:
            origins = {cell: origin_of(self.engine.model, cell) for cell in self.cells}
            cells = {
                cell: Calibrated(half.vectors(cell, run.layer), replace(origin, layer=run.layer))
                for cell, origin in origins.items()
            }
            save_vectors(cells, self.folder / VECTORS)

    def record(self, runs: dict[str, RunSetting], scores: Scores) -> files.StudyRecord:
        model, items = self.engine.model, self.tuning_items
        curve = [
            files.CurvePoint(*_layer_and_strength(setting), language, items, *score)
            for setting, by_language in scores.items()
            for language, score in by_language.items()
        ]
        return files.StudyRecord(
            scenario=self.scenario,
            model=model.name,
            revision=model.revision,
            dtype=model.dtype,
            image_settings=model.image_settings,
            max_gen_toks=self.plan.max_gen_toks,
            dataset=self.data.location,
            dataset_digest=self.data.digest,
            prompt_versions={code: prompt_version(code) for code in self.plan.languages},
            synthetic=self.scenario in DEMO,
            runs=runs,
            tuning=files.Tuning(self.plan.criterion, self.folds, curve, self.calibration_items),
            command=lm_eval_command(self.plan, self.scenario, runs[TUNED]),
        )


def _layer_and_strength(setting: Setting | None) -> tuple[int | None, float | None]:
    return setting or (None, None)
