"""Compares each translated question and option with its English, by rule."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import regex

from dataset_builder.checks.findings import QUESTION, Finding, Pair
from dataset_builder.checks.numbers import changed_numbers
from dataset_builder.checks.words import Alignment, changed_negation, changed_sides
from dataset_builder.languages import LANGUAGES, Language
from dataset_builder.languages.definition import NEVER

# Words that only English has, unlike names, units and Latin terms.
ENGLISH_ONLY = re.compile(
    r"\b(?:[Tt]he|[Tt]here|[Tt]his|[Ww]hich|[Ww]hat|with|and|of|[Ii]s|[Aa]re|was)\b"
)
WORD = re.compile(r"(?<![A-Za-z])[A-Za-z][a-z]{3,}(?![A-Za-z])")
LATIN_ENDINGS = ("us", "um", "oma", "sis", "forme")


def check_text(pairs: Sequence[Pair], only: str = "") -> Iterator[Finding]:
    versions: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    for pair in pairs:
        versions[pair.id, pair.part].append(pair)
    compare = cache(_compare)
    for pair in (each for each in pairs if only in ("", each.language)):
        others = [each for each in versions[pair.id, pair.part] if each is not pair]
        faults = {
            "script": _wrong_script(pair, others),
            "untranslated": _left_in_english(pair, others),
            **compare(pair.english, pair.text, pair.language),
        }
        yield from (pair.finding(check, detail) for check, detail in faults.items() if detail)


def _compare(english: str, text: str, language: str) -> dict[str, str | None]:
    english, text = (unicodedata.normalize("NFKC", each) for each in (english, text))
    alignment, words = Alignment(english, text, language), LANGUAGES[language].check
    return {
        "number": changed_numbers(english, text, language),
        "side": None if NEVER in (words.left, words.right) else changed_sides(alignment),
        "negation": None if words.negation == NEVER else changed_negation(alignment),
    }


@cache
def _letters(scripts: str, negated: bool = False) -> regex.Pattern[str]:
    classes = "".join(rf"\p{{Script={script}}}" for script in scripts.split())
    return regex.compile(rf"(?=\p{{L}})[{'^' if negated else ''}{classes}]+")


def has_script(text: str, language: Language) -> bool:
    return bool(_letters(language.script).search(text))


def english_words(text: str, language: str) -> list[str]:
    own = LANGUAGES[language].check.like_english
    return [word for word in ENGLISH_ONLY.findall(text) if word.lower() not in own]


def _wrong_script(pair: Pair, others: list[Pair]) -> str | None:
    script = LANGUAGES[pair.language].script
    if not pair.text.strip():
        return "is empty"
    # Symbols and units are Latin or Greek in every language.
    foreign = _letters(f"{script} Latin Greek Common", negated=True).search(pair.text)
    if foreign and foreign[0] not in pair.english:
        return f"{foreign[0][:20]!r} is not {script} script"
    if pair.part == QUESTION:
        if not has_script(pair.text, LANGUAGES[pair.language]):
            return f"has no {script} script"
        if twins := [each.language for each in others if each.text == pair.text]:
            return f"is the same as the {twins[0]} text"
    return None


def _left_in_english(pair: Pair, others: list[Pair]) -> str | None:
    if words := english_words(pair.text, pair.language):
        return " ".join(words[:8])
    kept = _words(pair.english) & _words(pair.text)
    # Languages in Latin script spell many single words as English does.
    if _is_latin(pair) and (pair.text != pair.english or len(kept) < 2):
        return None
    # What other languages keep as well is a name or a Latin term.
    left = [
        word
        for word in sorted(kept)
        if sum(1 if _is_latin(each) else 2 for each in others if word in each.text.lower()) < 2
    ]
    return " ".join(left[:8]) or None


def _words(text: str) -> set[str]:
    return {word.lower() for word in WORD.findall(text) if not word.endswith(LATIN_ENDINGS)}


def _is_latin(pair: Pair) -> bool:
    return has_script("a", LANGUAGES[pair.language])
