"""The table of languages: one folder each, beside this file."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from dataset_builder.errors import MedVqaError

ENGLISH = "en"


@dataclass(frozen=True)
class PromptWording:
    yes_no: str
    choice: str
    two_films: str


@dataclass(frozen=True)
class ReplyWords:
    """Regular expressions by which a reply is read, and the language's own option labels."""

    affirm: list[str]
    deny: list[str]
    undecided: list[str]
    answer_is: list[str]
    option: list[str]
    linking: list[str] = field(default_factory=list)
    is_correct: list[str] = field(default_factory=list)
    because: list[str] = field(default_factory=list)
    and_or: list[str] = field(default_factory=list)
    refusal: list[str] = field(default_factory=list)
    closing: list[str] = field(default_factory=list)
    letters: str = ""
    other_letters: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CheckWords:
    """Regular expressions by which `medvqa-xl check` compares a text with its English."""

    left: str
    right: str
    negation: str  # Words that surely negate.
    implied_negation: str  # Words that a negation may be translated as, or from.
    decimal_mark: str = "."
    multipliers: dict[str, int] = field(default_factory=dict)
    number_words: dict[int, str] = field(default_factory=dict)  # Words that may stand for digits.


@dataclass(frozen=True)
class Language:
    code: str
    folder: Path
    name: str
    position: int
    script: str
    prompt: PromptWording
    reply: ReplyWords
    check: CheckWords
    spaces_between_words: bool = True


def _read(file: Path) -> Language:
    try:
        entry = yaml.safe_load(file.read_bytes())
        entry["position"] = int(entry["position"])
        entry["prompt"] = PromptWording(**entry["prompt"])
        entry["reply"] = ReplyWords(**entry["reply"])
        entry["check"] = CheckWords(**entry["check"])
        return Language(code=file.parent.name, folder=file.parent, **entry)
    except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        raise MedVqaError(f"{file}: {error}\ndocs/languages.md lists its keys.") from error


LANGUAGES = {
    language.code: language
    for language in sorted(
        map(_read, Path(__file__).parent.glob("*/language.yaml")), key=lambda each: each.position
    )
}


def get_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise MedVqaError(f"Unknown language {code!r}. Choose from: {', '.join(LANGUAGES)}.")
    return LANGUAGES[code]
