"""Takes thinking, markup and a repeated instruction out of a reply."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

THINKING_OPENS = ("<think>", "<thinking>", "[THINK]", "◁think▷", "<unused94>")
THINKING_CLOSES = ("</think>", "</thinking>", "[/THINK]", "◁/think▷", "<unused95>")
BOX = re.compile(r"\\boxed|<answer>|<\|begin_of_box\|>")
MARKUP = re.compile(r"\\(?:text\w*|math\w+|[()])|</?[a-z]{2,9}>|</?[bip]>|<\|\w{1,20}\|>|'(?=:)")
COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
# Markdown, quotes, brackets and emoji, and Arabic vowel, stretch and direction marks.
DECORATION = re.compile(
    r"[*`#$\"“”„«»「」『』【】\[\]{}¡\\\u0640\u064b-\u0652\u200b-\u200f\ufeff"
    r"\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]"
)
# Python normalises a run of combining marks in quadratic time.
CHUNK = 2048
# Fewer characters of the instruction than this may be a reply's own words.
SHORTEST_ECHO = 8


def final_part(reply: str) -> str:
    # The prompt may have opened the thinking, so only the closing tag is sure.
    for closing in THINKING_CLOSES:
        reply = reply.rpartition(closing)[2]
    if any(opening in reply for opening in THINKING_OPENS):
        return ""
    with suppress(ValueError, RecursionError):  # JSON may spell its text in escapes.
        if (body := reply.strip("` \n").removeprefix("json").lstrip()).startswith("{"):
            reply = "\n".join(f"{key}: {value}" for key, value in json.loads(body).items())
    return BOX.sub(" answer: ", reply)


def plain(text: str) -> str:
    chunks = (text[start : start + CHUNK] for start in range(0, len(text), CHUNK))
    text = "".join(unicodedata.normalize("NFKC", chunk) for chunk in chunks)
    text = DECORATION.sub("", MARKUP.sub(" ", COLOUR.sub("", text))).replace("_", " ")
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def without_echo(text: str, instructions: Iterable[str]) -> str:
    """Small models repeat the instruction, which names both answers."""
    for instruction in instructions:
        first, *rest = text.split(instruction[:SHORTEST_ECHO])
        tail = instruction[SHORTEST_ECHO:]
        kept = (part[len(os.path.commonprefix([part, tail])) :].lstrip() for part in rest)
        text = "\n".join([first, *kept])
    return text.strip(" \n'")


def only(answers: Iterable[str | None]) -> str | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None
