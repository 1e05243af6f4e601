"""`medvqa-xl translate`, with the real clients against mocks, and a ninth language."""

import json
import os
import subprocess
import sys
import threading
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from datasets import load_dataset
from mock_services import (
    anthropic_reply,
    failure,
    in_greek_letters,
    in_turn,
    page,
    refined,
    tagged,
)
from support import LM_EVAL, command, error_of, run, saved_results
from transformers import AutoTokenizer, MarianConfig, MarianMTModel

from dataset_builder.checks.text import has_script
from dataset_builder.errors import MedVqaError
from dataset_builder.items import Text
from dataset_builder.languages import BUNDLED
from dataset_builder.languages.definition import read_language
from dataset_builder.lettered import lettered, read_lettered
from dataset_builder.reviews import text_of
from dataset_builder.translations import Translations
from hub_card.folder import read_folder
from medvqa_xl.text_models import LocalModel
from medvqa_xl.translating import google
from medvqa_xl.translating.steps import Steps

GREEK = """
name: Greek
script: Greek
prompt:
  yes_no: Απαντήστε με μία λέξη, «ναι» ή «όχι».
  choice: Απαντήστε μόνο με το γράμμα της σωστής επιλογής.
  two_films: Η πρώτη εικόνα είναι η προηγούμενη ακτινογραφία και η δεύτερη η τρέχουσα.
reply:
  affirm: [ναι]
  deny: [όχι]
"""
FRENCH = ("translate", "--language", "fr", "--scenarios", "demo", "--redo")
FILE = Path("medvqa-xl-languages/fr/demo.jsonl")
TEXTS = 10
pytestmark = pytest.mark.usefixtures("empty_cache")


def lines(file=FILE):
    return list(map(json.loads, file.read_bytes().splitlines()))


@pytest.fixture
def french(services):
    """Upper case stands in for French, since a reply must be in the language's script."""
    services.google = lambda request: page(request.query["q"][0].upper())
    return services


def test_a_ninth_language_survives_a_kill_and_goes_through_to_a_report(services, tiny, tmp_path):
    (folder := tmp_path / "medvqa-xl-languages/el").mkdir(parents=True)
    (folder / "language.yaml").write_text(GREEK, encoding="utf-8")
    halfway, killed = threading.Event(), threading.Event()

    def hang_after_four(request):
        if len(services.sent_to("anthropic")) > 4:
            if len(services.sent_to("anthropic")) == 8:  # So all four workers wait here.
                halfway.set()
            killed.wait()
        return refined(request)

    services.anthropic = hang_after_four
    translate = ["medvqa-xl", "translate", "--language", "el", "--scenarios", "demo"]
    with subprocess.Popen([Path(sys.executable).with_name(translate[0]), *translate[1:]]) as first:
        reached = halfway.wait(120)
        first.kill()
    killed.set()
    assert reached
    services.anthropic = refined
    services.requests.clear()
    assert "demo_pr is built without el" in run("medvqa-xl", "build", "--scenarios", "demo").stderr

    second = run(*translate)
    assert second.returncode == 0, second.stderr
    assert "Google Translate: 0 texts" in second.stderr
    assert (len(services.sent_to("google")), len(services.sent_to("anthropic"))) == (0, TEXTS - 4)
    assert sorted(path.name for path in folder.iterdir()) == ["demo.jsonl", "language.yaml"]

    assert run("medvqa-xl", "build", "--scenarios", "demo").returncode == 0
    assert "0 faults in 648 rows" in run("medvqa-xl", "check", "medvqa-xl-demo").stdout
    greek, english = (load_dataset("medvqa-xl-demo", code, split="test") for code in ("el", "en"))
    assert greek["question"][:] == list(map(in_greek_letters, english["question"]))
    assert Path("medvqa-xl-demo/languages/el/language.yaml").read_text("utf-8") == GREEK

    evaluated = run(
        *(*LM_EVAL, "--model", "hf-steered", "--model_args", f"pretrained={tiny()}"),
        *("--tasks", "medvqa_xl_demo_pr_en,medvqa_xl_demo_pr_el", "--gen_kwargs", "max_gen_toks=3"),
        *("--log_samples", "--output_path", "out"),
    )
    assert evaluated.returncode == 0, evaluated.stderr
    assert list(saved_results(tmp_path / "out")["config"]["steering"]["vectors"]) == ["demo_pr/el"]
    answers = [
        {"id": row["id"], "language": code, "reply": reply}
        for row in greek.remove_columns("images")
        if row["scenario"] == "demo_pr"
        for code, reply in (("en", row["answer"]), ("el", "Ναι."))
    ]
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, answers)))
    assert run("medvqa-xl", "score", "replies.jsonl", "--out", "out").returncode == 0
    reported = run("medvqa-xl", "report", "out")
    assert "Greek" in reported.stdout, reported.stderr
    assert "Ναι." in Path("report/report.html").read_text("utf-8")


def test_each_text_goes_once_with_its_options_and_terms_and_keeps_its_draft(french):
    FILE.parent.mkdir(parents=True)
    FILE.with_name("glossary.csv").write_text("Terms\nEnglish;Term\nnodule;grain\nzebra;zèbre\n")
    plan = command(*FRENCH, "--dry-run")
    assert (f"Google Translate: {TEXTS} texts" in plan, french.requests) == (True, [])
    printed = command(*FRENCH)
    asked = Counter(request.query["q"][0] for request in french.sent_to("google"))
    assert (len(asked), max(asked.values())) == (TEXTS, 1)
    assert any(text.endswith("?\nDecreased\nUnchanged\nIncreased") for text in asked)
    for request in french.sent_to("anthropic"):
        terms = tagged(request, "glossary") or ""
        assert ("nodule = grain" in terms) == ("nodule" in tagged(request, "english"))
        assert "zebra" not in terms
    for line in lines():
        assert line["draft"]["question"] == line["question"]
        assert line["options"][:1] == [f"ω {each}" for each in line["draft"]["options"][:1]]
    assert "Revised in demo_pr: 0 of" in printed
    assert "100.0%" in printed.partition("Revised in demo_siu")[2]

    command("build", "--scenarios", "demo")
    row = next(r for r in read_folder(Path("medvqa-xl-demo"))["test"] if r["language"] == "fr")
    assert row["question"].isupper()
    assert (
        row["translation"]
        == "model-translated (Google Translate), model-refined (claude-sonnet-5-6)"
    )


def test_a_persons_line_and_our_own_translations_are_left_alone(french):
    assert "--redo" in command(*FRENCH[:-1])
    assert french.requests == []
    command(*FRENCH)
    first, *rest = lines()
    edited = json.dumps(first | {"question": "À moi ?"})
    FILE.write_text("\n".join([edited, *map(json.dumps, rest[1:])]))
    french.requests.clear()
    command(*FRENCH)
    assert len(french.requests) == 2
    assert FILE.read_text("utf-8").startswith(edited + "\n")
    assert len(lines()) == TEXTS


@pytest.mark.parametrize(
    "bad",
    [
        anthropic_reply(""),
        anthropic_reply("<translation>OUI ?</translation>", "refusal"),
        anthropic_reply("<translation>Y A-T-IL UN", "max_tokens"),
        anthropic_reply("I cannot help with that."),
        anthropic_reply("<translation> </translation>"),
        anthropic_reply("<translation>Désolé, je ne peux pas.</translation>"),
        anthropic_reply("<translation>Is there a mass in the lung?</translation>"),
        anthropic_reply("<translation>Есть ли узел?</translation>"),
    ],
)
def test_an_unusable_reply_is_never_stored_and_alone_is_asked_again(french, bad):
    french.anthropic = in_turn(bad, then=refined)
    with pytest.raises(MedVqaError, match=f"{TEXTS - 1} texts are done. 1 have no translation"):
        command(*FRENCH)
    assert len(lines()) == TEXTS - 1
    french.requests.clear()
    command(*FRENCH)
    assert (len(french.requests), len(lines())) == (1, TEXTS)


def test_none_of_our_own_translations_would_be_turned_down(whole):
    rows = [row for half in read_folder(whole).values() for row in half]
    english = {row["id"]: text_of(row) for row in rows if row["language"] == "en"}
    for row in rows:
        if row["language"] != "en":
            steps, text = Steps(BUNDLED[row["language"]], None, None), text_of(row)
            assert steps.finish(english[row["id"]], text) == text
            assert read_lettered(lettered(text), len(text.options))[0] == text.question


def test_googles_faults_are_retried_and_then_an_error_that_loses_nothing(french, monkeypatch):
    monkeypatch.setattr("tenacity.nap.time.sleep", lambda _: None)
    good = french.google
    french.google = in_turn(
        failure(429),
        failure(500),
        (200, b"<p>Captcha</p>"),
        then=lambda r: good(r) if len(french.requests) < 7 else failure(429),
    )
    with pytest.raises(MedVqaError, match="TooManyRequests"):
        command(*FRENCH)
    french.google = good
    french.requests.clear()
    command(*FRENCH, "--refine", "none")
    assert len(french.requests) == TEXTS - 3


def test_google_gets_short_requests_at_its_pace_and_joined_lines_go_again(services, monkeypatch):
    waits = []
    monkeypatch.setattr(google, "INTERVAL", 1000)
    monkeypatch.setattr(google.time, "sleep", waits.append)
    translator, long = google.Google(BUNDLED["zh"]), "A long case. " * 900
    assert translator.translate([long, "+"]) == [in_greek_letters(long).strip(), "+"]
    assert [request.query["tl"] for request in services.requests] == [["zh-CN"]] * 4
    assert [wait > 0 for wait in waits] == [False, True, True, True]
    services.google = lambda request: page(request.query["q"][0].upper().replace("\n", " "))
    assert translator.translate(["Which?", "Left"]) == ["WHICH?", "LEFT"]


def test_no_key_is_noticed_before_anything_is_sent(french, monkeypatch):
    for name in [name for name in os.environ if name.startswith("ANTHROPIC")]:
        monkeypatch.delenv(name)
    with pytest.raises(MedVqaError, match="ANTHROPIC_API_KEY"):
        command(*FRENCH)
    assert french.requests == []


def test_a_local_model_gets_the_rules_and_its_cut_off_reply_is_refused(services, tiny, monkeypatch):
    monkeypatch.setattr("medvqa_xl.translating.steps._room", lambda _: 4)
    with pytest.raises(MedVqaError, match="0 texts are done.*the reply is cut off"):
        command(*FRENCH, "--draft", tiny(), "--refine", tiny())
    assert (services.requests, FILE.exists()) == ([], False)

    model, english = LocalModel(str(tiny())), Text("Which side?", ("Left", "Right"))
    network, processor = model._parts
    final = Text("Quel côté ?", ("Gauche", "Droit"))

    def say(prompt, **_):
        text = processor.decode(prompt[0])
        assert "French" in text
        assert lettered(english) in text
        reply = processor.tokenizer(f"{text}{lettered(final)}", add_special_tokens=False)
        return prompt.new_tensor([reply["input_ids"]])

    monkeypatch.setattr(network, "generate", say)
    monkeypatch.setattr("medvqa_xl.translating.steps._room", lambda _: 99)
    steps = Steps(BUNDLED["fr"], model, model)
    assert steps.finish(english, steps.draft(english)) == final


def test_a_marian_model_drafts_sentence_by_sentence(tiny, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny())
    ids = dict.fromkeys(["pad_token_id", "decoder_start_token_id"], tokenizer.pad_token_id)
    sizes = {
        f"{half}_{part}": 1
        for half in ("encoder", "decoder")
        for part in ("layers", "attention_heads")
    }
    end = tokenizer.eos_token_id
    config = MarianConfig(vocab_size=len(tokenizer), d_model=8, eos_token_id=end, **ids, **sizes)
    network, letter = MarianMTModel(config), tokenizer.convert_tokens_to_ids("x")
    network.generation_config.sequence_bias = [[[letter], 50.0], [[letter, end], 100.0]]
    for part in (network, tokenizer):
        part.save_pretrained(tmp_path / "marian")
    steps = Steps(BUNDLED["fr"], LocalModel(str(tmp_path / "marian")), None)
    assert steps.draft(Text("A man coughs. Why?", ("Flu",))) == Text("x x", ("x",))


@pytest.mark.parametrize("code", sorted(BUNDLED.keys() - {"en"}))
def test_our_glossaries_are_read_whole(code):
    entries = (BUNDLED[code].folder / "glossary.tsv").read_text("utf-8").splitlines()[1:]
    expected = {entry.split("\t")[0].lower() for entry in entries}
    assert Steps(BUNDLED[code], None, None).glossary.keys() == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("script: Greek", "script: Greekish", "not a Unicode script"),
        ("script: Greek", "script: Ελληνικά", "not a Unicode script"),
        ("[ναι]", "['(']", "not a regular expression"),
        ("[ναι]", "[ναι（]", "not a regular expression"),
        ("  deny: [όχι]", "", "reply.deny"),
        ("reply:", "replies:", "replies"),
        (GREEK, "", "language.yaml"),
    ],
)
def test_a_faulty_language_file_is_named(tmp_path, old, new, cause):
    (file := tmp_path / "medvqa-xl-languages/el/language.yaml").parent.mkdir(parents=True)
    file.write_text(GREEK.replace(old, new), encoding="utf-8")
    assert cause in error_of(run("medvqa-xl", "build"))


def test_yes_and_no_in_a_language_file_are_words(tmp_path):
    (file := tmp_path / "language.yaml").write_text(GREEK.replace("[όχι]", "no"), encoding="utf-8")
    assert read_language(file).reply.deny == ["no"]


def test_accents_that_were_saved_apart_from_their_letters_give_the_same(tmp_path):
    (folder := tmp_path / "medvqa-xl-languages/el").mkdir(parents=True)
    files = {
        "language.yaml": GREEK + "check: {right: δεξιά, multipliers: {χιλιάδες: 1000}}",
        "glossary.tsv": "english\tterm\nliver\tήπαρ",
        "demo.jsonl": '{"source": "1", "question": "Ήπαρ;", "translation": "model-translated"}',
    }
    found = []
    for form in ("NFC", "NFD"):
        for name, text in files.items():
            (folder / name).write_text(unicodedata.normalize(form, text), encoding="utf-8")
        greek = read_language(folder / "language.yaml")
        found.append((greek, Steps(greek, None, None).glossary, Translations(greek, "demo").users))
    assert found[0] == found[1]
    assert found[1][1] == {"liver": "ήπαρ"}
    assert found[1][2]["1"].text.question == "Ήπαρ;"


@pytest.mark.parametrize("typed", ["greek", "Greek, Latin", "Latin/Greek", "Ｇｒｅｅｋ", "Greek."])
def test_scripts_are_understood_as_people_type_them(tmp_path, typed):
    file = tmp_path / "language.yaml"
    file.write_text(GREEK.replace("script: Greek", f"script: {typed}"), encoding="utf-8")
    assert has_script("ναι", read_language(file))
    assert not has_script("да", read_language(file))
