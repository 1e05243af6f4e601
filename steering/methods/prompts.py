"""Methods that change what the model is asked, and leave its states alone."""

from collections.abc import Sequence
from typing import Any

from dataset_builder.errors import MedVqaError
from dataset_builder.items import TEST, ImageFile
from dataset_builder.languages import ENGLISH
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import IMAGE, prompt_for
from steering.chat import Prompt, make_prompt, render_chat
from steering.engine import Job
from steering.methods.interface import Context, Question

TRANSLATE = "Put this medical text into English. Write the translation and nothing else.\n\n{}"
SPARE_TOKENS = 16


def unchanged(_context: Context, questions: Sequence[Question]) -> list[Job]:
    return [Job(question.prompt, (None,)) for question in questions]


def no_image(context: Context, questions: Sequence[Question]) -> list[Job]:
    return [_reworded(context, question, images=[]) for question in questions]


def other_image(context: Context, questions: Sequence[Question]) -> list[Job]:
    scenarios = {question.cell.scenario for question in questions}
    others = {code: _next_groups_images(code) for code in scenarios}
    return [
        _reworded(context, question, images=others[question.cell.scenario][question.row["group"]])
        for question in questions
    ]


def self_translate(context: Context, questions: Sequence[Question]) -> list[Job]:
    """The model translates the question and each option, without the image, then is asked."""
    foreign = [question.row for question in questions if question.row["language"] != ENGLISH]
    texts = {text for row in foreign for text in (row["question"], *row["options"])}
    english = _translations(context, sorted(texts))
    return [
        Job(question.prompt, (None,))
        if question.row["language"] == ENGLISH
        else _reworded(
            context,
            question,
            language=ENGLISH,
            question=english[question.row["question"]],
            options=[english[option] for option in question.row["options"]],
        )
        for question in questions
    ]


def _translations(context: Context, texts: list[str]) -> dict[str, str]:
    model = context.engine.model
    chats = [[{"role": "user", "content": TRANSLATE.format(text)}] for text in texts]
    jobs = [Job(Prompt(render_chat(model, chat), ()), (None,)) for chat in chats]
    # English seldom takes more tokens. Powers of two let many texts run side by side.
    lengths = [len(model.processor.tokenizer.tokenize(text)) + SPARE_TOKENS for text in texts]
    limits = [2 ** length.bit_length() for length in lengths]
    replies = context.engine.reply(jobs, limits, "Translating", context.keep_in)
    return {
        text: reply.replace(IMAGE, "").strip() or text
        for text, reply in zip(texts, replies, strict=True)
    }


def _next_groups_images(scenario: str) -> dict[str, list[ImageFile]]:
    """For each group, images of another case or patient, whatever part of the half is run."""
    images = {row["group"]: row["images"] for row in open_scenario(scenario).rows(TEST, ENGLISH)}
    if len(images) < 2:
        raise MedVqaError(f"{scenario} has only one test image, so other-image cannot be run.")
    first, *rest = images.values()
    return dict(zip(images, [*rest, first], strict=True))


def _reworded(context: Context, asked: Question, /, **changes: Any) -> Job:
    """The same chat, system instruction included, about a changed row."""
    model = context.engine.model
    row: Any = {**asked.row, **changes}
    old, new = prompt_for(asked.row), prompt_for(row)
    chat = [
        message | {"content": message["content"].replace(old, new)}
        for message in asked.prompt.text.messages
    ]
    return Job(make_prompt(model, render_chat(model, chat), row), (None,))
