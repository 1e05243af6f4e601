import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_builder.languages import LANGUAGES
from lmeval_tasks import read_answer

OPTIONS = ["Pneumonia", "E. coli sepsis", "A cyst", "Normal study"]

YES_NO_UNCLEAR = {
    "en": (
        ["Yes", " yes.", "**Yes**", "Yes, it is normal", "Answer: yes", "Yes there is a mass"],
        ["No.", "NO", "No, there is no effusion.", "The answer is no.", "<think>yes</think>No"],
        ["", "normal", "Note the mass", "yes or no", "Yes/No", "No idea", "<think>Yes.", "Eyes"],
    ),
    "zh": (
        ["是", "是的，可见积液。", "有", "答案：是"],
        ["否", "不是。", "没有", "答案是否"],
        ["是否", "不确定", "无法判断"],
    ),
    "es": (
        ["Sí", "Si.", "¡Sí!", "La respuesta es sí."],
        ["No.", "No, no hay derrame."],
        ["No sé", "No puedo determinarlo", "Si hay derrame"],
    ),
    "fr": (
        ["Oui.", "Réponse : oui"],
        ["Non", "Non, il est normal."],
        ["Oui ou non", "Non déterminable"],
    ),
    "ja": (
        ["はい", "はい、あります。", "答えは「はい」です。"],
        ["いいえ", "ありません"],
        ["わかりません", "「はい」か「いいえ」と同じで、「はい"],
    ),
    "th": (["ใช่", "ใช่ครับ", "มี"], ["ไม่ใช่", "ไม่มีค่ะ", "คำตอบคือ ไม่ใช่"], ["ไม่ทราบ", "ใช่หรือไม่"]),
    "ar": (["نعم", "نَعَم، يوجد"], ["لا", "كلا.", "الإجابة: لا"], ["لا أعرف", "نعم أو لا"]),
    "bg": (["Да", "Да, има излив."], ["не.", "Отговор: Не"], ["Не знам", "Данни", "Да или не"]),
}


@pytest.mark.parametrize(
    ("language", "reply", "expected"),
    [
        (language, reply, expected)
        for language, lists in YES_NO_UNCLEAR.items()
        for expected, replies in zip(("yes", "no", None), lists, strict=True)
        for reply in replies
    ],
)
def test_yes_and_no(language, reply, expected):
    assert read_answer(reply, [], language) == expected


@pytest.mark.parametrize(
    ("language", "reply", "expected"),
    [
        ("en", "B", "B"),
        ("en", " b.", "B"),
        ("en", "(C)", "C"),
        ("en", "Option D", "D"),
        ("en", "B. E. coli sepsis", "B"),
        ("en", "Answer: C", "C"),
        ("en", r"\boxed{D}", "D"),
        ("en", '{"answer": "A"}', "A"),
        ("en", "**B**\n\nA. is unlikely.\nC. does not fit.", "B"),
        ("en", "The diagnosis is **D. Normal study**. Pneumonia (option A) is wrong.", "D"),
        ("en", "A cyst", "C"),
        ("en", "normal study.", "D"),
        ("en", "A mass is seen.", None),
        ("en", "It is a mass.", None),
        ("en", "A or B", None),
        ("en", "A, B", None),
        ("en", "A. Pneumonia\nB. E. coli sepsis", None),
        ("en", "E", None),
        ("en", "The answer is\nB", "B"),
        ("bg", "B. Намалял е\nC. Увеличил се е\nОтг", None),
        ("es", "A. No lo es\nB. Sí", None),
        ("en", "Yes", None),
        ("zh", "Ｂ", "B"),
        ("zh", "正确答案是C。", "C"),
        ("es", "La respuesta correcta es la B.", "B"),
        ("es", "Debido a la imagen", None),
        ("fr", "La bonne réponse est D.", "D"),
        ("ja", "正解はCです。", "C"),
        ("th", "คำตอบคือ ข้อ B", "B"),
        ("th", "ค", "C"),
        ("ar", "الإجابة الصحيحة هي ج", "C"),
        ("bg", "Правилният отговор е Б.", "B"),
        ("bg", "Г", "D"),
    ],
)
def test_letters(language, reply, expected):
    assert read_answer(reply, OPTIONS, language) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_english_counts_in_every_language(language):
    assert [read_answer(each, [], language) for each in ("Yes.", "No, it is not.")] == ["yes", "no"]
    assert read_answer("The answer is B.", OPTIONS, language) == "B"


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_repeated_instruction_is_no_answer_wherever_it_is_cut(language):
    instruction = LANGUAGES[language].prompt.yes_no
    # The Japanese opens with 「はい」, which alone is an answer.
    cuts = [instruction[:end] for end in range(len("「はい」") + 1, len(instruction) + 1)]
    assert {read_answer(cut, [], language) for cut in cuts} == {None}


@given(st.text(), st.sampled_from(list(LANGUAGES)), st.integers(0, 4))
def test_any_text_gives_an_allowed_answer_or_none(reply, language, count):
    allowed = set("ABCD"[:count] or ("yes", "no"))
    assert read_answer(reply, OPTIONS[:count], language) in allowed | {None}
