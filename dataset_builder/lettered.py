"""A question and its lettered options as one text, which a person or a model can rewrite."""

import re
import unicodedata

from dataset_builder.items import LETTERS, Text, tidy

OPTION_LINE = re.compile(r"\(?([A-Ha-hＡ-Ｈ]) ?[.)．）:：、] ?(.*)")
# A label in any alphabet, or a number.
OTHER_LABEL = re.compile(r"(?m)^\s*\(?\w[.)．）] ")
INLINE_OPTIONS = re.compile(r"(?:^|\s)A[.)] .+\sB[.)] ")
# Of the old question. Less is more likely an option or a fragment, unless all options follow.
LEAST_SHARE = 0.5


def lettered(text: Text) -> str:
    options = zip(LETTERS, map(tidy, text.options), strict=False)
    return "\n".join([text.question, *(f"{letter}. {option}" for letter, option in options)])


def read_lettered(written: str, count: int) -> tuple[str, dict[int, str]]:
    """The question, and the options by position. Any of them may be left out."""
    lines = written.strip().splitlines()
    options: dict[int, str] = {}
    while count and lines and 0 not in options:
        if match := OPTION_LINE.fullmatch(tidy(lines[-1])):
            position = LETTERS.index(unicodedata.normalize("NFKC", match[1]).upper())
            if position >= min(options, default=count) or not match[2]:
                raise ValueError(
                    f"option {match[1]} is empty, repeated, out of order or not one of the {count}"
                )
            options[position] = match[2]
        elif lines[-1].strip():
            break
        lines.pop()
    return "\n".join(lines).strip(), options


def rewritten(old: Text, written: str) -> Text:
    """`old`, with the parts that are written replaced."""
    question, options = read_lettered(written, len(old.options))
    parts = [(question, old.question), *((new, old.options[i]) for i, new in options.items())]
    for pattern in (OTHER_LABEL, INLINE_OPTIONS):
        if any(len(pattern.findall(new)) > len(pattern.findall(was)) for new, was in parts):
            raise ValueError("its options are not each on one line, after their Latin letters")
    if question and len(options) < len(old.options):
        if set(old.options).intersection(question.splitlines()):
            raise ValueError("an option has lost its letter")
        if len(question) < len(old.question) * LEAST_SHARE:
            raise ValueError("it has no letter, and is too short to be the whole question")
    return Text(question or old.question, tuple((dict(enumerate(old.options)) | options).values()))
