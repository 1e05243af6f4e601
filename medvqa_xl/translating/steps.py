"""The two steps, for one text. Each raises ValueError, with the cause, for an unusable reply."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from dataset_builder.checks.text import english_words, has_script
from dataset_builder.errors import MedVqaError
from dataset_builder.files import OUR_LANGUAGES, user_languages
from dataset_builder.items import Text, composed, tidy
from dataset_builder.languages import Language
from dataset_builder.lettered import lettered, read_lettered
from dataset_builder.tables import read_table
from lmeval_tasks.answers.words import words_of
from lmeval_tasks.api.service import Completion
from medvqa_xl.text_models import LocalModel, TextModel
from medvqa_xl.translating.google import Google

TAG = "translation"
OPEN, CLOSE = f"<{TAG}>", f"</{TAG}>"
FORMAT = (
    f"Write the {{language}} text between {OPEN} and {CLOSE}, with no comment or markup. Each "
    "option keeps its own line, its place and its Latin letter. Never answer the question."
)
DRAFT = f"Translate this item of a medical test from English into {{language}}. {FORMAT}"
REFINE = f"""An item of a medical test was put from English into {{language}} by machine. Edit \
that draft into the final text.
1. It must say what the English says, for the same clinical purpose and in the same detail: \
nothing more, nothing less, nothing softer.
2. Use the terms that clinicians use in {{language}}, and the glossary's where they fit.
3. A question stays a question. An option stays as short or as full as it is in English.
4. Touch only what is medically wrong, clumsy or unusual in the clinic. Leave the rest of the draft.
5. Take most care with the words that an answer may turn on: diseases, anatomy, left and right, \
severity, procedures and findings.
6. {FORMAT}"""
# Thai and Arabic can take a token for every byte.
TOKENS_A_CHARACTER, SPARE_TOKENS = 3, 200
# Against the English, in bytes. Outside these, text was lost or a comment added.
LEAST_LENGTH, MOST_LENGTH, SPARE_BYTES = 0.3, 6, 60


@dataclass(frozen=True)
class Steps:
    language: Language
    drafter: Google | TextModel
    refiner: TextModel | None

    def draft(self, english: Text) -> Text:
        drafter = self.drafter
        if isinstance(drafter, Google) or (isinstance(drafter, LocalModel) and not drafter.chats):
            lines = [line for line in english.question.splitlines() if line.strip()]
            found = self._line_by_line(drafter, [*lines, *map(tidy, english.options)])
            if not all(found):
                raise ValueError("the draft is empty or cut off")
            return Text("\n".join(found[: len(lines)]), tuple(found[len(lines) :]))
        return self._ask(drafter, DRAFT, f"<english>\n{lettered(english)}\n</english>", english)

    def finish(self, english: Text, draft: Text) -> Text:
        final = draft
        if self.refiner:
            parts = {"english": lettered(english), "draft": lettered(draft)}
            parts["glossary"] = "\n".join(self._terms_in(parts["english"]))
            request = "\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in parts.items() if text)
            final = self._ask(self.refiner, REFINE, request, english)
        self._check(english, final.question)
        return final

    @staticmethod
    def _line_by_line(drafter: Google | LocalModel, lines: list[str]) -> list[str]:
        if isinstance(drafter, Google):
            return drafter.translate(lines)
        # Marian knows single sentences only, and drops any that follow.
        sentences = [re.split(r"(?<=[.?!]) +(?=[A-Z])", line) for line in lines]
        return [
            " ".join(_whole(drafter.write("", each, _room(each))) for each in line)
            for line in sentences
        ]

    def _ask(self, model: TextModel, rules: str, request: str, english: Text) -> Text:
        if isinstance(model, LocalModel) and not model.chats:
            raise MedVqaError(f"{model.name} can only draft. Give --refine a chat model, or none.")
        rules = rules.format(language=self.language.name)
        reply = _whole(model.write(rules, request, _room(lettered(english)), TAG))
        if OPEN not in reply:
            raise ValueError("the reply holds no translation")
        question, options = read_lettered(
            reply.rpartition(OPEN)[2].partition(CLOSE)[0], len(english.options)
        )
        if not question or len(options) != len(english.options):
            raise ValueError("the reply lacks the question or an option")
        return Text(question, tuple(options[position] for position in sorted(options)))

    def _check(self, english: Text, question: str) -> None:
        if words_of(self.language.code).refusal.match(unicodedata.normalize("NFKC", question)):
            raise ValueError("the reply is a refusal")
        in_english = len(english_words(question, self.language.code)) > 1
        if in_english or question == english.question or not has_script(question, self.language):
            raise ValueError(f"the reply is not in {self.language.name}")
        size, expected = len(question.encode()), len(english.question.encode())
        if (
            not LEAST_LENGTH * expected - SPARE_BYTES
            <= size
            <= MOST_LENGTH * expected + SPARE_BYTES
        ):
            raise ValueError("the reply is far shorter or longer than the English")

    @cached_property
    def glossary(self) -> dict[str, str]:
        """Ours, and over it the user's."""
        code = self.language.code
        folders = [OUR_LANGUAGES / code, self.language.folder, user_languages() / code]
        files = (each / f"glossary.{end}" for each in folders for end in ("tsv", "csv", "xlsx"))
        return {
            tidy(cells["english"]).lower(): tidy(composed(cells["term"]))
            for file in dict.fromkeys(files)
            if file.exists()
            for _, cells in read_table(file, ["english", "term"])
            if cells["english"].strip() and cells["term"].strip()
        }

    def _terms_in(self, english: str) -> list[str]:
        # An entry may say in brackets which sense it means.
        words = {entry: entry.partition(" (")[0] for entry in self.glossary}
        return [
            f"{entry} = {self.glossary[entry]}"
            for entry, word in words.items()
            if word in english.lower() and re.search(rf"(?i)\b{re.escape(word)}(e?s)?\b", english)
        ]


def _room(english: str) -> int:
    return TOKENS_A_CHARACTER * len(english) + SPARE_TOKENS


def _whole(completion: Completion) -> str:
    if completion.refused or completion.cut_off or not completion.text.strip():
        cause = "a refusal" if completion.refused else "cut off" if completion.cut_off else "empty"
        raise ValueError(f"the reply is {cause}")
    return completion.text
