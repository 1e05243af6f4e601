"""Each `method=`, against NumPy and plain `generate`."""

import numpy as np
import pytest
import reference
import torch
from support import evaluate, prompts_of, replies, rows_of

from dataset_builder.errors import MedVqaError
from lmeval_tasks.dataset import open_scenario
from steering.harness import SteeredModel
from steering.methods import METHODS, Context, Question, prompts, states

LAYER, STRENGTH, ROWS = 1, 8, 4


@pytest.fixture(scope="module")
def plain(tiny):
    return reference.PlainModel(tiny(), LAYER)


def calibration(plain, language):
    data = open_scenario("demo_siu")
    return plain.calibration(data.rows("calibration", "en"), data.rows("calibration", language))


def answered(tiny, method, **options):
    arguments = f"pretrained={tiny()},method={method},layer={LAYER},strength={STRENGTH}"
    tasks = ["medvqa_xl_demo_siu_en", "medvqa_xl_demo_siu_zh"]
    return replies(evaluate(arguments, tasks, limit=ROWS, **options))


def edits_of(tiny, method, languages):
    harness = SteeredModel(tiny(), layer=LAYER)
    context = Context(harness.engine, LAYER, STRENGTH, harness._vectors, harness._half, None)
    rows = rows_of(["demo_siu"], languages, 1)
    questions = list(map(Question, rows, prompts_of(harness.model, rows)))
    return [job.edits[0] for job in METHODS[method](context, questions)]


def expected(plain, ask):
    rows = rows_of(["demo_siu"], ["en", "zh"], ROWS)
    return {(row["id"], row["language"]): ask(row) for row in rows}


def ridge_vector(hidden, english, target):
    """The closed form, with the penalty that leaving one item out at a time chooses."""
    target = np.array(target, np.float64)
    shifts = 2 * (np.array(english) - target)

    def predict(x, kept, penalty):
        inputs, outputs = target[kept] - target[kept].mean(0), shifts[kept] - shifts[kept].mean(0)
        weights = np.linalg.solve(inputs.T @ inputs + penalty * np.eye(len(x)), inputs.T @ outputs)
        return (x - target[kept].mean(0)) @ weights + shifts[kept].mean(0)

    def error(penalty):
        errors = [predict(target[i], items != i, penalty) - shifts[i] for i in items]
        return np.square(errors).sum()

    items = np.arange(len(target))
    penalties = np.square(target - target.mean(0)).sum() * states.RIDGE_PENALTIES
    return predict(hidden, items, min(penalties, key=error))


@pytest.mark.parametrize("method", ["language", "medical", "wrong-language", "ridge"])
def test_a_state_method_equals_its_reference(tiny, plain, method):
    english, target, labels = calibration(plain, "es" if method == "wrong-language" else "zh")

    def steering(hidden):
        language, medical = reference.parts(hidden, english, target, labels)
        vectors = {"language": language, "medical": medical, "wrong-language": language + medical}
        vector = ridge_vector(hidden, english, target) if method == "ridge" else vectors[method]
        return reference.move(hidden, vector, STRENGTH)

    found = answered(tiny, method)
    assert found == expected(
        plain, lambda row: plain.reply(row, 6, steering if row["language"] == "zh" else None)
    )
    assert found != answered(tiny, "none")
    hidden = np.array([plain.state(row) for row in rows_of(["demo_siu"], ["zh"], ROWS)])
    (edit,) = edits_of(tiny, method, ["zh"])
    moved = edit.apply(torch.from_numpy(hidden))
    np.testing.assert_allclose(moved, list(map(steering, hidden)), atol=0.01)


def test_the_random_vector_is_seeded_and_as_long_as_xlrepes(tiny, plain, monkeypatch):
    monkeypatch.setattr(states, "move", lambda hidden, vector_for, _: vector_for(hidden))
    hidden = torch.tensor(np.array(calibration(plain, "zh")[1]))

    def vectors(method):
        return [edit.apply(hidden) for edit in edits_of(tiny, method, ["zh", "th"])]

    (zh, th), (whole, _) = vectors("random"), vectors("xlrepe")
    torch.testing.assert_close(zh.norm(dim=1), whole.norm(dim=1))
    assert torch.equal(zh, vectors("random")[0])
    assert torch.cosine_similarity(zh, whole).abs().max() < 0.6
    assert torch.cosine_similarity(zh, th).abs().max() < 0.6


def test_no_image_and_other_image_apply_to_english_too(tiny, plain):
    assert answered(tiny, "no-image") == expected(
        plain, lambda row: plain.reply(row | {"images": []}, 6)
    )
    half = open_scenario("demo_siu").rows("test", "en")

    def with_next_images(row):
        other = next(each for each in half if each["group"] > row["group"])
        return plain.reply(row | {"images": other["images"]}, 6)

    assert answered(tiny, "other-image") == expected(plain, with_next_images)


def test_self_translate_asks_the_models_own_english(tiny, plain):
    def english(text):
        limit = 2 ** (len(text.encode()) + 16).bit_length()  # The tiny model reads bytes.
        return (
            plain.reply({"images": [], "text": prompts.TRANSLATE.format(text)}, limit).strip()
            or text
        )

    def ask(row):
        if row["language"] != "en":
            options = list(map(english, row["options"]))
            row = row | {"language": "en", "question": english(row["question"]), "options": options}
        return plain.reply(row, 6)

    assert answered(tiny, "self-translate") == expected(plain, ask) != answered(tiny, "none")


@pytest.mark.parametrize("templated", [False, True])
def test_a_changed_prompt_keeps_the_system_instruction(tiny, templated):
    instructed = {"system_instruction": "Be brief.", "apply_chat_template": templated}
    without_image = answered(tiny, "no-image", **instructed)
    assert answered(tiny, "no-image") != without_image != answered(tiny, "none", **instructed)


def test_ridge_refuses_a_vectors_file(tiny):
    with pytest.raises(MedVqaError, match="no ridge map"):
        SteeredModel(tiny(), method="ridge", vectors="vectors.safetensors")
