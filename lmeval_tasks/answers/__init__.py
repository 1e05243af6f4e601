"""Reads the answer out of a free-text reply, without guessing."""

from collections.abc import Sequence

from lmeval_tasks.answers.letters import read_letter
from lmeval_tasks.answers.text import final_part, plain, without_echo
from lmeval_tasks.answers.words import words_of
from lmeval_tasks.answers.yes_no import read_yes_or_no


def read_answer(reply: str, options: Sequence[str], language: str) -> str | None:
    """The option's letter, or "yes" or "no" where `options` is empty; None if it is unclear.

    The reply may be in `language` or in English.
    """
    words = words_of(language)
    text = without_echo(plain(final_part(reply)), words.instructions)
    return read_letter(text, options, words) if len(options) else read_yes_or_no(text, words)
