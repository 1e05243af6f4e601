"""Cells from one scenario of a study folder."""

from pathlib import Path

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import get_language
from dataset_builder.scenarios import get_scenario
from lmeval_tasks.scoring import ReplyText
from medvqa_xl.report.cells import Cell, grouped, read_replies
from medvqa_xl.study.files import ScenarioStudy, read_scenario


def read_study(folder: Path) -> list[Cell]:
    study = read_scenario(folder)
    try:
        return _cells(folder, study)
    except KeyError as error:
        raise MedVqaError(
            f"{folder} is damaged: it lacks {error}. Delete it and run `medvqa-xl study` again."
        ) from error


def _cells(folder: Path, study: ScenarioStudy) -> list[Cell]:
    record = study.record
    replies = {(r.run, r.language, r.id): ReplyText(r.reply, r.cut_off) for r in study.replies}
    items = grouped(study.items, lambda item: item["language"])
    return [
        Cell(
            source=folder,
            model=record.model,
            scenario=get_scenario(record.scenario).code,
            language=get_language(language).code,
            run=run,
            model_group="open",
            model_settings={
                "back end": "hf-steered",
                "revision": record.revision,
                "dtype": record.dtype,
                "image settings": record.image_settings,
                "max_gen_toks": record.max_gen_toks,
            },
            setting=setting,
            dataset=record.dataset,
            digest=record.dataset_digest,
            prompt=record.prompt_versions[language],
            synthetic=record.synthetic,
            study=study,
        ).with_answers(read_replies((row, replies[run, language, row["id"]]) for row in rows))
        for run, setting in record.runs.items()
        for language, rows in items.items()
    ]
