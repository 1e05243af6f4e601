"""The benchmark's scoring for `evaluate.load(lmeval_tasks.METRIC)`."""

from statistics import fmean

import datasets
import evaluate

from dataset_builder.errors import MedVqaError
from dataset_builder.items import allowed_answers
from lmeval_tasks.scoring import score_reply


class MedVqaXl(evaluate.Metric):  # type: ignore[misc]
    """The shares of right and of unreadable replies."""

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        columns = {"predictions": text, "references": text, "languages": text}
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description="Replies, and their rows' `answer`, `options` and `language`.",
            features=datasets.Features(columns | {"options": datasets.List(text)}),
        )

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        options: list[list[str]],
        languages: list[str],
    ) -> dict[str, float]:
        scores = []
        for reply, key, choices, language in zip(
            predictions, references, options, languages, strict=True
        ):
            if key not in allowed_answers(len(choices)):
                raise MedVqaError(f"{key!r} is not a key. Give the rows' `answer` as references.")
            row = {"answer": key, "options": choices, "language": language}
            scores.append(score_reply(row, reply))
        return {name: fmean(each[name] for each in scores) for name in ("acc", "unreadable")}
