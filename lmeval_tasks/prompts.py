"""The prompt for a row, wholly in the row's language."""

from collections.abc import Sequence
from dataclasses import astuple

from dataset_builder.items import LETTERS, Row, short_digest
from dataset_builder.languages import get_language

IMAGE = "<image>"
# Raise this when `prompt_for` changes. Changes of wording are noticed without it.
LAYOUT_VERSION = 1


class ChatText(str):
    """Text that has been through the chat template, and must not go through it again."""

    messages: Sequence[dict[str, str]]  # What it was made from.


def prompt_for(row: Row) -> str:
    """Images come first, so that every question and language shares their part of the prompt."""
    wording = get_language(row["language"]).prompt
    lines = [wording.two_films] if len(row["images"]) == 2 else []
    lines.append(row["question"])
    lines += [
        f"{letter}. {option}" for letter, option in zip(LETTERS, row["options"], strict=False)
    ]
    lines.append(wording.choice if row["options"] else wording.yes_no)
    return IMAGE * len(row["images"]) + "\n".join(lines)


def prompt_version(*languages: str) -> str:
    wording = [astuple(get_language(code).prompt) for code in languages]
    return f"{LAYOUT_VERSION}-{short_digest(repr(wording).encode())[:8]}"
