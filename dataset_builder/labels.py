"""Factor labels for questions whose metadata gives none: rules first, then a model's labels."""

import re
from functools import cache

import yaml

from dataset_builder.errors import MedVqaError
from dataset_builder.files import DATA, read_stored
from dataset_builder.items import Label, Text

MODEL_LABELS = "vqa-rad-model-labels.csv"


@cache
def _rules() -> dict[str, dict[str, str]]:
    return dict(yaml.safe_load((DATA / "vqa-rad-rules.yaml").read_bytes()))


@cache
def _model_labels() -> dict[tuple[str, str], str]:
    return {
        (each["scenario"], each["source"]): each["factor"] for each in read_stored(MODEL_LABELS)
    }


def matching_rules(rules: dict[str, str], text: str) -> list[str]:
    return [value for value, rule in rules.items() if re.search(rule, text, re.I | re.VERBOSE)]


def label_question(text: Text, scenario: str) -> Label:
    """A rule decides only when it is the one rule that matches."""
    matches = matching_rules(_rules()[scenario], text.question)
    if len(matches) == 1:
        return Label(matches[0], "rule")
    if (scenario, text.fingerprint) not in _model_labels():
        raise MedVqaError(
            f"{len(matches)} rules match {text.question!r}. Add a line for {scenario} and "
            f"{text.fingerprint} to {DATA / MODEL_LABELS}."
        )
    return Label(_model_labels()[scenario, text.fingerprint], "model")
