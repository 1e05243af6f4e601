"""Asks a language model for the labels that rules could not give."""

from dataset_builder.files import cache_folder
from dataset_builder.items import Text, as_code
from dataset_builder.lettered import lettered
from dataset_builder.parallel import run_kept
from dataset_builder.parquet import digest_rows
from dataset_builder.store import Store
from medvqa_xl.text_models import TextModel

RULES = (
    "You sort questions about chest radiographs by their {factor}. Do not answer the question. "
    "Reply with exactly one of these labels, and nothing else: {values}."
)
MOST_TOKENS = 32


def ask_labels(
    model: TextModel, texts: list[Text], factor: str, values: list[str]
) -> list[str | None]:
    """Labels are cached, so that a rebuild gives the same rows."""
    rules = RULES.format(factor=factor, values="; ".join(values))
    keys = [digest_rows([model.name, rules, text]) for text in texts]
    replies = run_kept(
        lambda text: model.write(rules, lettered(text), MOST_TOKENS).text,
        dict(zip(keys, texts, strict=True)),
        Store(cache_folder("labels") / "labels.jsonl"),
        model.workers,
        f"Labelling {factor}",
    )
    said = (as_code(replies[key]).strip(".*\"'") for key in keys)
    return [label if label in values else None for label in said]
