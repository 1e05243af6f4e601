"""One language's reply words, together with the English ones, as regular expressions."""

import re
from functools import cache

from dataset_builder.items import LETTERS
from dataset_builder.languages import ENGLISH, get_language
from dataset_builder.languages.definition import NEVER
from lmeval_tasks.answers.text import plain

CLAUSE_END = r"[\n.,;:!/()。、،؛—–]| - |(?<=[?؟])"
SPACE_IN_SCRIPT = r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])"
# Letters and digits of the scripts that space their words, all of which precede Thai in Unicode.
SPACED_LETTER = r"[^\W\u0e00-\U0010ffff]"


class Words:
    def __init__(self, code: str) -> None:
        language = get_language(code)
        own, english = language.reply, get_language(ENGLISH).reply

        def any_of(key: str) -> str:
            patterns = "|".join(getattr(own, key) + getattr(english, key)) or NEVER
            return f"(?i:{patterns})"

        self.instructions = [plain(language.prompt.yes_no), plain(language.prompt.choice)]
        closing, option = f"{any_of('closing')}?", f"(?:{any_of('option')} ?:? ?)?"
        reason = f"{any_of('because')}(?!{SPACED_LETTER})"
        gap = r" ?[:,、=]?\s?(?:- )?"
        cue = f"{any_of('answer_is')}{gap}"

        self.cue = re.compile(cue, re.MULTILINE)
        self.yes = re.compile(f"{any_of('affirm')} ?{closing}(?: ?{reason}.*)?")
        self.no = re.compile(f"{any_of('deny')} ?{closing}(?: ?{reason}.*)?")
        self.undecided = re.compile(any_of("undecided"))
        self.refusal = re.compile(any_of("refusal"))
        spaces = "" if language.spaces_between_words else f"|{SPACE_IN_SCRIPT}"
        self.clause_end = re.compile(f"({CLAUSE_END}{spaces})")

        self.letter_of = dict(zip(own.letters, LETTERS, strict=False)) | own.other_letters
        self.letter_of |= {letter: letter for letter in LETTERS}
        # Characters first and the look-behind second, so that `re` can skip ahead.
        alone = rf"(?:(?<=[A-Za-z])(?<!{SPACED_LETTER}.)|(?<![^\s(:'].))(?!{SPACED_LETTER})"
        self.capital_label = re.compile(f"[{''.join(self.letter_of)}]{alone}")
        self.small_label = re.compile(f"[{''.join(self.letter_of).lower()}]{alone}")
        self.inside_word = re.compile(rf"(?<={SPACED_LETTER}){SPACED_LETTER}|(?<=\d)[.,]\d")

        # What may stand right before an answer.
        lead = rf"['(]?{option}['(]?\Z"
        self.announces = re.compile(f"{cue}{lead}", re.MULTILINE)
        self.links = re.compile(f"{any_of('linking')}{gap}{lead}")
        self.opens_line = re.compile(rf"^(?:[-•>] )?{lead}", re.MULTILINE)
        self.joins = re.compile(rf"['). ]*(?:[,/、&]|,? ?{any_of('and_or')}) ?{lead}")
        # What may follow it. Without this, "A" could be an article and "D-dimer" a label.
        self.ends = re.compile(
            rf"'?\)? ?{closing}"
            rf"(?:$|[).:;,!،](?!{SPACED_LETTER})|[)。、(]| ?[-–—] |{reason})",
            re.MULTILINE,
        )
        self.ends_line = re.compile(rf"[')]* ?{closing}[.。!]?$", re.MULTILINE)
        self.is_correct = re.compile(rf"['). ]*{any_of('is_correct')}")


words_of = cache(Words)
