"""Reads the answer out of a free-text reply, without guessing."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from dataset_builder.items import LETTERS
from dataset_builder.languages import ENGLISH, get_language

# Markdown, quotes and brackets, and Arabic vowel and direction marks, carry no meaning here.
DECORATION = re.compile(
    r"\\(?:boxed|text\w*)|[*_`#$\"“”„«»「」『』【】\[\]{}¡\u064b-\u0652\u200e\u200f]"
)
CLAUSE_END = r"[\n.,;:!/()。、،؛—–]| - "
# Fewer characters of the instruction than this may be a reply's own words.
SHORTEST_ECHO = 8


def read_answer(reply: str, options: Sequence[str], language: str) -> str | None:
    """The option's letter, or "yes" or "no" where `options` is empty; None if it is unclear.

    The reply may be in `language` or in English.
    """
    reader = _reader(language)
    # A reply's thinking may have been opened by the prompt, so only the closing tag is sure.
    reply = reply.rpartition("</think>")[2]
    if "<think>" in reply:
        return None
    text = reader.without_echo(_plain(reply))
    return reader.letter(text, options) if len(options) else reader.yes_or_no(text)


def _plain(text: str) -> str:
    text = DECORATION.sub("", unicodedata.normalize("NFKC", text))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _any_of(patterns: Iterable[str]) -> str:
    return "(?:" + "|".join(unicodedata.normalize("NFKC", each) for each in patterns) + ")"


def _only(candidates: Iterable[str]) -> str | None:
    distinct = set(candidates)
    return distinct.pop() if len(distinct) == 1 else None


class _Reader:
    def __init__(self, code: str) -> None:
        language = get_language(code)
        own, english = language.reply, get_language(ENGLISH).reply
        self.instructions = [_plain(language.prompt.yes_no), _plain(language.prompt.choice)]
        cue = _any_of(own.answer_is + english.answer_is)
        closing = _any_of([*own.closing, ""])

        def whole_clause(words: list[str]) -> re.Pattern[str]:
            return re.compile(f"(?:{cue} ?)?{_any_of(words)} ?{closing}", re.IGNORECASE)

        self.yes = whole_clause(own.affirm + english.affirm)
        self.no = whole_clause(own.deny + english.deny)
        self.undecided = re.compile(_any_of(own.undecided + english.undecided), re.IGNORECASE)
        # Where words are not spaced, a space beside the language's own script ends a clause.
        spaced = language.spaces_between_words
        self.clause_end = re.compile(CLAUSE_END + ("" if spaced else r"|(?<=[^\x00-\x7f]) "))

        labels = [LETTERS, LETTERS.lower(), own.letters, own.letters.lower()]
        self.letter_of = {label: LETTERS[i] for each in labels for i, label in enumerate(each)}
        capital = f"[{LETTERS}{own.letters}]"
        any_label = f"[{''.join(self.letter_of)}]"
        option = rf"(?i:{_any_of(own.option + english.option)} ?:? ?)?\(?"
        # A label must end its clause, or "A" could be an article and "E. coli" a species.
        label_end = rf"(?= ?{closing}(?:$|\n|[).:;,!。、،(](?!\w)|[)。、(]| [-–—] ))"
        self.bare = re.compile(rf"{option}(?P<label>{any_label})[).。]* ?{closing}[.。]?")
        self.announced = re.compile(rf"(?i:{cue}) ?:?\s?{option}(?P<label>{capital}){label_end}")
        self.listed = re.compile(rf"(?m)^(?:- )?{option}(?P<label>{capital})(?:$|[).:、]| [-–—] )")
        self.option_line = re.compile(rf"(?m)^(?:- )?{option}{capital}[).:、] .*(?<!:)$(?=\n)")
        self.run_of_labels = re.compile(rf"(?<!\w){capital}\)? ?[,/、] ?\(?{capital}(?!\w)")

    def without_echo(self, text: str) -> str:
        """Small models repeat the instruction, which names both answers."""
        for instruction in self.instructions:
            first, *rest = text.split(instruction[:SHORTEST_ECHO])
            tail = instruction[SHORTEST_ECHO:]
            kept = (part[len(os.path.commonprefix([part, tail])) :] for part in rest)
            text = "\n".join([first, *kept])
        return text.strip()

    def yes_or_no(self, text: str) -> str | None:
        """Only a whole clause counts, so "no effusion" and "No sé" are not answers."""
        if self.undecided.search(text):
            return None
        clauses = [clause.strip(" '") for clause in self.clause_end.split(text)]
        return _only(
            answer
            for answer, pattern in (("yes", self.yes), ("no", self.no))
            if any(map(pattern.fullmatch, clauses))
        )

    def letter(self, text: str, options: Sequence[str]) -> str | None:
        first_line = text.partition("\n")[0]
        bare = self.bare.fullmatch(first_line)
        # An option that ends in "is" does not announce the one on the next line.
        announced = [
            m["label"] for m in self.announced.finditer(self.option_line.sub(r"\g<0>.", text))
        ]
        listed = [match["label"] for match in self.listed.finditer(text)]
        if self.run_of_labels.search(first_line):
            return None
        if bare and not any(map(self.bare.fullmatch, text.split("\n")[1:])):
            labels = [bare["label"], *announced]
        else:
            labels = announced or listed
        letters = tuple(LETTERS[: len(options)])
        if labels:
            found = _only(self.letter_of[label] for label in labels)
            return found if found in letters else None
        said = text.casefold().rstrip(".。")
        return _only(
            letter
            for letter, option in zip(letters, options, strict=True)
            if _plain(option).casefold().rstrip(".。") == said
        )


@cache
def _reader(language: str) -> _Reader:
    return _Reader(language)
