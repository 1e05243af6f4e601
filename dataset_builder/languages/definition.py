"""What a `language.yaml` holds. docs/languages.md explains its keys."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import field
from pathlib import Path
from typing import Annotated, Any, Literal

import regex
import yaml
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.dataclasses import dataclass

from dataset_builder.errors import MedVqaError
from dataset_builder.items import composed

NEVER = "(?!)"
KNOWN_KEYS = ConfigDict(extra="forbid", str_strip_whitespace=True, str_min_length=1)


def _pattern(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)  # As are the texts that it is matched with.
    try:
        re.compile(f"(?:{text})")
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression ({error})") from error
    return text


def _scripts(typed: str) -> str:
    names = re.findall(r"\w+", unicodedata.normalize("NFKC", typed))
    # `regex` would take a name in other letters for literal text.
    if names and "".join(names).isascii():
        with suppress(regex.error):
            regex.compile("".join(rf"\p{{Script={name}}}" for name in names))
            return " ".join(names)
    raise ValueError(f"{typed!r} is not a Unicode script, such as Latin or Hangul")


Pattern = Annotated[str, AfterValidator(_pattern)]
Patterns = Annotated[list[Pattern], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


@dataclass(frozen=True, config=KNOWN_KEYS)
class PromptWording:
    yes_no: str
    choice: str
    two_films: str


@dataclass(frozen=True, config=KNOWN_KEYS)
class ReplyWords:
    """Regular expressions by which a reply is read, and the language's own option labels."""

    affirm: Annotated[Patterns, Field(min_length=1)]
    deny: Annotated[Patterns, Field(min_length=1)]
    undecided: Patterns = field(default_factory=list)
    refusal: Patterns = field(default_factory=list)
    answer_is: Patterns = field(default_factory=list)
    linking: Patterns = field(default_factory=list)
    is_correct: Patterns = field(default_factory=list)
    option: Patterns = field(default_factory=list)
    closing: Patterns = field(default_factory=list)
    because: Patterns = field(default_factory=list)
    and_or: Patterns = field(default_factory=list)
    letters: Annotated[str, Field(pattern=r"^\w*$", min_length=0)] = ""
    other_letters: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, config=KNOWN_KEYS)
class CheckWords:
    """Regular expressions by which `medvqa-xl check` compares a text with its English."""

    left: Pattern = NEVER
    right: Pattern = NEVER
    negation: Pattern = NEVER  # Words that surely negate.
    implied_negation: Pattern = NEVER  # Words that a negation may be translated as, or from.
    decimal_mark: Literal[".", ","] = "."
    multipliers: dict[str, int] = field(default_factory=dict)
    number_words: dict[int, Pattern] = field(default_factory=dict)  # They may stand for digits.
    like_english: list[str] = field(default_factory=list)  # Its own words, such as Dutch "is".


@dataclass(frozen=True, config=KNOWN_KEYS)
class Language:
    code: str
    folder: Path
    name: str
    script: Annotated[str, AfterValidator(_scripts)]
    prompt: PromptWording
    reply: ReplyWords
    check: CheckWords = field(default_factory=CheckWords)
    position: int = 1000
    spaces_between_words: bool = True
    google_code: str | None = None

    @property
    def right_to_left(self) -> bool:
        return bool({"R", "AL"}.intersection(map(unicodedata.bidirectional, self.prompt.choice)))


class _TextLoader(yaml.BaseLoader):
    """Every value as text, or YAML would take the words "no" and "yes" for booleans."""

    def construct_scalar(self, node: Any) -> str:
        return composed(str(super().construct_scalar(node)))


def read_language(file: Path) -> Language:
    try:
        entry = yaml.load(file.read_bytes(), _TextLoader)
        return Language(code=file.parent.name, folder=file.parent, **entry)
    except ValidationError as error:
        cause = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
    except (yaml.YAMLError, TypeError) as error:
        cause = str(error)
    raise MedVqaError(
        f"{file}: {cause}\nSave it as UTF-8 YAML, with the keys in docs/languages.md."
    )
