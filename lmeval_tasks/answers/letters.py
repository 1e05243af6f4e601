"""Reads the chosen option. The clearest kind of evidence decides, and must be of one mind."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from dataset_builder.items import LETTERS
from lmeval_tasks.answers.text import only, plain
from lmeval_tasks.answers.words import Words

AFTER_LABEL = re.compile(r"'?[).:、,]{0,2} ?(?:[-–—] )?\(?")
# No cue is longer. Looking back no further keeps the time linear.
LOOK_BACK = 48


class Mention(NamedTuple):
    """A label, an option's text, or both. `letter` is None if the two disagree."""

    letter: str | None
    start: int
    end: int
    closed: bool  # It cannot be the start of some longer phrase.


def read_letter(text: str, options: Sequence[str], words: Words) -> str | None:
    reply = _Reply(text, options, words)
    for mentions in reply.kinds_of_mention():
        if found := reply.announced(mentions) or reply.suggested(mentions):
            letter = only(found)
            return letter if letter in reply.options else None
    return None


def _lower(text: str) -> str:
    """Keeps every position: "İ" is the one letter whose lower case is longer."""
    return text.replace("İ", "I").lower()


@lru_cache(maxsize=2**14)
def _as_quoted(option: str) -> str:
    return _lower(plain(option)).rstrip(".。")


class _Reply:
    def __init__(self, text: str, options: Sequence[str], words: Words) -> None:
        self.text, self.lower, self.words = text, _lower(text), words
        self.options = dict(zip(LETTERS, map(_as_quoted, options), strict=False))

    def kinds_of_mention(self) -> Iterator[list[Mention]]:
        yield list(self._labels(self.words.capital_label))
        yield list(self._labels(self.words.small_label))
        yield self._option_texts()

    def _labels(self, pattern: re.Pattern[str]) -> Iterator[Mention]:
        end = 0
        for match in pattern.finditer(self.text):
            label, start = match[0], match.start()
            if start < end:
                continue
            letter: str | None = self.words.letter_of[label.upper()]
            closed = self.words.ends.match(self.text, start + 1)
            if (label.islower() and not closed) or self._options_at(start, shortest=2):
                continue  # An article, or part of an option such as "C. difficile".
            end = start + 1
            text_start = AFTER_LABEL.match(self.text, end).end()  # type: ignore[union-attr]
            quoted = self._options_at(text_start)
            if letter in quoted:
                end = text_start + len(self.options[letter])
            elif quoted and closed and self.text[end] != ",":
                end = text_start + len(self.options[quoted[0]])
                # Cyrillic "В" is the third letter but looks like B, so its text decides.
                letter = only(quoted) if not label.isascii() else None
            elif label.islower() and start > 1 and not self._before(self.words.announces, start):
                continue
            ends = closed or (end > start + 1 and self.words.ends.match(self.text, end))
            yield Mention(letter, start, end, bool(ends))

    def _option_texts(self) -> list[Mention]:
        starts = set()
        for option in filter(None, self.options.values()):
            start = self.lower.find(option)
            while start >= 0:
                starts.add(start)
                start = self.lower.find(option, start + len(option))
        mentions: list[Mention] = []
        for start in sorted(starts):
            if (not mentions or start >= mentions[-1].end) and (quoted := self._options_at(start)):
                end = start + len(self.options[quoted[0]])
                closed = self.words.ends.match(self.text, end) and self.text[end : end + 1] != ":"
                mentions.append(Mention(only(quoted), start, end, bool(closed)))
        return mentions

    def announced(self, mentions: list[Mention]) -> list[str | None]:
        """After "the answer is", or alone on the first line."""
        chosen = [
            each
            for each in mentions
            if each.closed and self._before(self.words.announces, each.start)
        ]
        # A heading such as "Why not the best choice:" announces nothing.
        if any(self._opens_line(each) and not self._is_line(each) for each in chosen):
            chosen = list(set(chosen) - self._listed(mentions))
        bare = [each for each in mentions if each.end == each.start + 1 and self._is_line(each)]
        if bare and self._opens_reply(bare[0]):
            chosen += bare
        return self._with_rivals(chosen, mentions)

    def suggested(self, mentions: list[Mention]) -> list[str | None]:
        """After "is", before "is correct", or else opening a line outside any list."""
        listed = self._listed(mentions)
        free = [each for each in mentions if each not in listed]
        chosen = [
            each
            for each in free
            if (each.closed and self._before(self.words.links, each.start))
            or self.words.is_correct.match(self.text, each.end)
        ]
        alone = [
            each
            for each in free
            if each.closed and (self._is_line(each) or self._opens_reply(each))
        ]
        first = [each for each in alone[:1] if self._is_line(each) and self._opens_reply(each)]
        return self._with_rivals(first + chosen if chosen else alone, mentions)

    def _with_rivals(self, chosen: list[Mention], mentions: list[Mention]) -> list[str | None]:
        """Adds the other half of "A or B", and the next line of a repeated list of options."""
        found = set(chosen)
        for first, second in pairwise(mentions):
            if not found & {first, second} or second.start - first.end >= LOOK_BACK:
                continue
            joined = self.words.joins.fullmatch(self.text, first.end, second.start)
            if joined and second in found:
                found.add(first)
            elif first in found and second.closed:
                repeats = self._is_line(second) and self._on_next_line(first, second)
                found |= {second} if joined or repeats else set()
        return [each.letter for each in found]

    def _listed(self, mentions: list[Mention]) -> set[Mention]:
        opening = [each for each in mentions if each.closed and self._opens_line(each)]
        return {each for pair in pairwise(opening) if self._continues_list(*pair) for each in pair}

    def _options_at(self, start: int, shortest: int = 1) -> list[str]:
        """The letters of the longest option that is written here as whole words."""
        lengths = {
            letter: len(option)
            for letter, option in self.options.items()
            if len(option) >= shortest
            and self.lower.startswith(option, start)
            and not self._inside_word(start + len(option))
        }
        return [letter for letter, size in lengths.items() if size == max(lengths.values())]

    def _inside_word(self, position: int) -> bool:
        return bool(self.words.inside_word.match(self.text, position))

    def _before(self, pattern: re.Pattern[str], position: int) -> bool:
        return bool(pattern.search(self.text, max(0, position - LOOK_BACK), position))

    def _opens_line(self, mention: Mention) -> bool:
        return self._before(self.words.opens_line, mention.start)

    def _opens_reply(self, mention: Mention) -> bool:
        return mention.start < LOOK_BACK and bool(
            self.words.opens_line.match(self.text, 0, mention.start)
        )

    def _is_line(self, mention: Mention) -> bool:
        return bool(self.words.ends_line.match(self.text, mention.end)) and self._opens_line(
            mention
        )

    def _on_next_line(self, first: Mention, second: Mention) -> bool:
        return self.text.count("\n", first.end, second.start) == 1

    def _continues_list(self, first: Mention, second: Mention) -> bool:
        follows = first.letter and second.letter and first.letter < second.letter
        explained = self._is_line(first) and self._opens_reply(first) and not self._is_line(second)
        return not explained and bool(follows or self._on_next_line(first, second))
