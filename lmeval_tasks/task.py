"""The harness task: one scenario's test half in one language."""

import io
from collections import UserDict
from typing import Any

import PIL.Image
from lm_eval.api.task import ConfigurableTask

from dataset_builder.errors import MedVqaError
from dataset_builder.items import TEST, Row, short_digest
from dataset_builder.scenarios import DEMO
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_version
from lmeval_tasks.scoring import score_reply


class _Docs(list[Any]):
    """Unlike a `datasets.Dataset`, plain rows share one copy of each image."""

    features = Row.__annotations__


class _Image(UserDict[str, Any]):
    """Logs show it as a digest. Of a plain dict, they would spell out the bytes for every row."""

    def __repr__(self) -> str:
        return short_digest(self["bytes"])


class MedVqaTask(ConfigurableTask):  # type: ignore[misc]
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config={key: value for key, value in config.items() if key != "class"})

    def download(self, dataset_kwargs: dict[str, str], **_: object) -> None:
        scenario, language = dataset_kwargs["scenario"], dataset_kwargs["language"]
        data = open_scenario(scenario)
        rows = data.rows(TEST, language)
        self.dataset = {
            TEST: _Docs(row | {"images": list(map(_Image, row["images"]))} for row in rows)
        }
        self.config.metadata |= {
            "dataset": data.location,
            "dataset_digest": data.digest,
            "prompt_version": prompt_version(language),
            "synthetic": scenario in DEMO,
        }

    def build_all_requests(self, *, cache_requests: bool = False, **options: Any) -> None:
        if self.config.num_fewshot:
            raise MedVqaError("MedVQA-XL's tasks are zero-shot. Leave out --num_fewshot.")
        if samples := options.get("samples"):
            # In place, since the harness labels its logs by this list and takes it to be sorted.
            samples[:] = sorted(set(samples))
            if samples[0] < 0 or samples[-1] >= len(self.eval_docs):
                raise MedVqaError(
                    f"{self.config.task} has the rows 0 to {len(self.eval_docs) - 1}. "
                    "Name only those in --samples."
                )
        # The harness's request cache ignores the dataset's content, and would serve old rows.
        super().build_all_requests(cache_requests=False, **options)


def doc_to_image(row: Row) -> list[PIL.Image.Image]:
    """Opening reads only the header; pixels are decoded when a model asks for them."""
    return [PIL.Image.open(io.BytesIO(image["bytes"])) for image in row["images"]]


def process_results(row: Row, replies: list[str]) -> dict[str, float]:
    return score_reply(row, replies[0])
