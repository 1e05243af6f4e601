import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reader import agreement

from dataset_builder.languages import LANGUAGES
from hub_card.folder import read_folder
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


IN_CONTEXT = {
    "en": (
        ["So the answer is yes.", "Is it a mass? Yes", "Yes.\nFracture: no", r"\boxed{yes}"],
        ["Yes or no? The answer is no.", "No, I cannot see any mass.", '{"answer": "No"}'],
        ["No, I cannot determine that.", "Yes. No.", "Yes?", "I can't answer yes or no.", "Not"],
    ),
    "zh": (
        [r'{"answer": "\u662f"}', "所以答案是：有"],
        ["无。"],
        ["有选择", "无 CT 图像", "答案是"],
    ),
    "es": (["Sí se observa"], ["No porque es normal"], ["No, no puedo determinarlo", "Sin duda"]),
    "fr": (["Oui il y a un kyste"], ["La réponse est donc non."], ["Non, je ne sais pas", "Ouïe"]),
    "ja": (["あります。"], ["回答：いいえ"], ["はいといいえ", "いいえ、判断できません"]),
    "th": (["ใช่ มีน้ำในช่องปอด"], ["ไม่ใช่ เพราะปกติ"], ["ไม่ ทราบ", "ใช่ หรือ ไม่", "ไม่แน่ใจ"]),
    "ar": (["نعم يوجد كسر"], ["لا، لا يوجد كسر."], ["لا يمكنني التحديد", "لا، لا أعرف"]),
    "bg": (["Отговорът е да."], ["Няма."], ["Не, не мога да определя", "Да се направи КТ"]),
}


@pytest.mark.parametrize(
    ("language", "reply", "expected"),
    [
        (language, reply, expected)
        for language, lists in [*YES_NO_UNCLEAR.items(), *IN_CONTEXT.items()]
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
        ("en", "\x1b[1;32mD\x1b[0m", "D"),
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
        ("bg", "В", "C"),
        ("bg", "С.", "C"),
        ("bg", "В. E. coli sepsis", "B"),
        ("bg", "В изображението има излив.", None),
        ("bg", "Отговор: б)", "B"),
        ("bg", "Вариант Б е правилният.", "B"),
        ("ar", "جـ", "C"),
        ("ar", "الخيار (ب)", "B"),
        ("ar", "الإجابة هي B لأن الصورة تظهر ذلك", "B"),
        ("ar", "لا أعرف", None),
        ("th", "ตอบ ข้อ ง. ครับ", "D"),
        ("th", "คำตอบที่ถูกต้องคือ B เพราะพบการติดเชื้อ", "B"),
        ("th", "ขออภัย ไม่สามารถตอบได้", None),
        ("zh", "答案：**B**\n\n解析：A选项不符合。", "B"),
        ("zh", "A不对，C也不对，因此选D。", "D"),
        ("zh", "选项B是正确的。", "B"),
        ("zh", "答案是A或B。", None),
        ("zh", "答案不是B。", None),
        ("ja", "Bが正解です。", "B"),
        ("ja", "正解はBではありません。", None),
        ("ja", "この症例の診断は「Pneumonia (A)」です。", "A"),
        ("es", "La respuesta es a la vez difícil.", None),
        ("es", "La opción correcta es la C porque es un quiste.", "C"),
        ("es", "La respuesta no es B.", None),
        ("fr", "Il y a.", None),
        ("fr", "Réponse B", "B"),
        ("fr", "Réponse : B. Réponse : C.", None),
        ("en", "The answer is B because A is not seen.", "B"),
        ("en", "The answer is B, A is wrong.", "B"),
        ("en", "The answer is a cyst.", "C"),
        ("en", "The answer is A mass", None),
        ("en", "The answer is b", "B"),
        ("en", "b) E. coli sepsis", "B"),
        ("en", "The answer is E. coli sepsis.", "B"),
        ("en", "The answer is D-dimer.", None),
        ("en", "The answer is not B.", None),
        ("en", "I cannot tell whether A, B, C or D is correct.", None),
        ("en", "The wrong answer is A. The correct answer is B.", "B"),
        ("en", "A is wrong. B is wrong. Therefore, C.", "C"),
        ("en", "I think it's B ✅", "B"),
        ("en", "The answer is A or B.", None),
        ("en", "The answers are **A. Pneumonia** and **C. A cyst**.", None),
        ("en", "The answer is B. On reflection, the answer is C.", None),
        ("en", "A. Normal study", None),
        ("en", "Answer: A. Pneumonia\nB. E. coli sepsis\nC. A cyst", None),
        ("en", "The image shows low vitamin D.", None),
        ("en", "This is not pneumonia.", None),
        ("en", "The most likely diagnosis is pneumonia.", "A"),
        ("en", "Option C is the best fit.", "C"),
        ("en", "Consider each:\nA. Pneumonia: unlikely.\nB. E. coli sepsis: it may", None),
        ("en", "A. Pneumonia: no.\nB. E. coli sepsis: no.\nSo I pick:\nD. Normal study", "D"),
        ("en", "B. E. coli sepsis\nC. A cyst is round.\nD. Normal study does not fit.", "B"),
        ("en", "It is C.\nNot the best choice:\nA. Pneumonia: no fever.\nB. Too rare.", "C"),
        ("en", '```json\n{"reason": "Not A.", "final_answer": "D"}\n```', "D"),
        ("en", "{'answer': 'B'}", "B"),
        ("en", r"A fails, so $\boxed{\text{C}}$", "C"),
        ("en", "A is wrong. <answer>B</answer>", "B"),
        ("en", "<think>The answer is A.</think>\nD", "D"),
        ("en", "<unused94>thought The answer is A.<unused95>D", "D"),
        ("en", "<think>The answer is A.", None),
        ("en", "I'm sorry, I can't help with that.", None),
        ("es", "Answer: Answer: C", "C"),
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


def test_published_replies_are_read_as_their_judge_read_them(sources):
    file = sources.parent / "replies" / "worldmedqa.jsonl"
    if not file.exists():
        pytest.skip("needs WorldMedQA-V's published replies in replies/, beside MEDVQA_XL_SOURCES")
    same, other, invented = agreement(
        list(map(json.loads, file.read_bytes().splitlines()))
    ).values()
    assert same >= 0.95
    assert other <= 0.01
    assert invented <= 0.05


@given(st.sampled_from("ABCD"), st.sampled_from(list(LANGUAGES)), st.data())
def test_decoration_and_thinking_never_change_a_letter(letter, language, data):
    forms = ["{}", "**{}**", "({})", "[{}]", "{}.", "`{}`", '"{}"', "「{}」", "Answer: {}"]
    thinking = data.draw(st.sampled_from(["", "<think>Answer: A\nB</think>", "C</think>\n"]))
    wide = chr(ord(letter) - ord("A") + ord("Ａ"))
    reply = data.draw(st.sampled_from(forms)).format(data.draw(st.sampled_from([letter, wide])))
    assert read_answer(thinking + reply, OPTIONS, language) == letter


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_real_option_is_read_from_its_text_and_its_label(whole, language):
    for row in read_folder(whole)["test"]:
        options = row["options"]
        if row["language"] == language and len(set(map(str.lower, options))) == len(options):
            for letter, option in zip("ABCD", options, strict=False):
                assert read_answer(f"{letter}. {option}", options, language) == letter
                if len(option) > 3:  # Some are only labels printed in the image.
                    assert read_answer(option, options, language) == letter
