"""Cells from what `medvqa-xl score` writes."""

from pathlib import Path

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import get_language
from dataset_builder.scenarios import DEMO, get_scenario
from medvqa_xl.elsewhere.files import read_scores
from medvqa_xl.report.cells import Cell, read_replies


def read_scored(file: Path) -> list[Cell]:
    scores = read_scores(file)
    try:
        return [
            Cell(
                source=file,
                model=scores.model,
                scenario=get_scenario(task.scenario).code,
                language=get_language(task.language).code,
                run=scores.run,
                model_settings={"back end": "medvqa-xl score"},
                dataset=task.dataset,
                digest=task.dataset_digest,
                prompt=task.prompt_version,
                synthetic=task.scenario in DEMO,
            ).with_answers(read_replies((row, row["reply"]) for row in task.rows))
            for task in scores.tasks
        ]
    except KeyError as error:
        raise MedVqaError(f"{file} lacks {error}. Run `medvqa-xl score` again.") from error
