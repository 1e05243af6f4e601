"""`medvqa-xl build`, and loading what it writes."""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from datasets import load_dataset
from support import contents, error_of, run

import medvqa_xl
from dataset_builder.errors import MedVqaError
from dataset_builder.languages import LANGUAGES
from dataset_builder.sources import ralo, vqa_rad
from hub_card.folder import read_folder
from hub_card.writing import build_folder
from lmeval_tasks.dataset import open_scenario

IMAGE = "VQA_RAD Image Folder/synpic100132.jpg"
COLUMNS = """id scenario language images question options answer group anatomy factor source license
translation flags"""


def writable_copy(source, destination):
    shutil.copytree(source, destination, copy_function=shutil.copyfile)
    for folder in [destination, *destination.rglob("*/")]:
        folder.chmod(0o755)
    return destination


def test_loads_by_name_with_an_empty_cache_and_without_our_package(built, tmp_path):
    shutil.copytree(built, "medvqa-xl")
    script = """
import json, sys
for name in ("dataset_builder", "hub_card", "lmeval_tasks", "steering", "medvqa_xl"):
    sys.modules[name] = None
from datasets import load_dataset
sizes = {name: load_dataset("medvqa-xl", name).num_rows for name in ("pr", "aar", "th")}
data = load_dataset("medvqa-xl")
row = data["test"][0]
print(json.dumps([data.num_rows, sizes, list(row), row["images"][0].format]))
"""
    result = run("python", "-c", script, HF_DATASETS_CACHE=tmp_path / "empty", HF_HUB_OFFLINE=1)
    everything, sizes, columns, image_format = json.loads(result.stdout)
    assert sum(everything.values()) == 7736
    assert sizes == {
        "pr": {"calibration": 365 * 8, "test": 366 * 8},
        "aar": {"calibration": 118 * 8, "test": 118 * 8},
        "th": {"calibration": 483, "test": 484},
    }
    assert (columns, image_format) == (COLUMNS.split(), "JPEG")


def test_the_same_input_gives_the_same_bytes(built, tmp_path):
    run("medvqa-xl", "build", "--scenarios", "AAR, pr", "--out", "again", PYTHONHASHSEED=7)
    assert contents(tmp_path / "again") == contents(built)


@pytest.mark.parametrize("dataset", ["built", "whole"])
def test_images_are_stored_about_once_in_small_row_groups(dataset, request):
    folder = request.getfixturevalue(dataset)
    rows = [row for half in read_folder(folder).values() for row in half]
    distinct = {image["bytes"] for row in rows for image in row["images"]}
    files = [pq.read_metadata(path) for path in folder.glob("data/*")]
    groups = [file.row_group(i) for file in files for i in range(file.num_row_groups)]
    columns = [group.column(i) for group in groups for i in range(group.num_columns)]
    stored = sum(c.total_compressed_size for c in columns if c.path_in_schema.startswith("images"))
    assert stored <= 1.3 * sum(map(len, distinct))
    assert max(group.num_rows for group in groups) <= 100


def test_a_rebuild_gives_new_rows_and_keeps_the_users_files(tmp_path):
    folder = tmp_path / "medvqa-xl"
    build_folder(folder, ["demo_pr"])
    (folder / "data/notes.txt").write_text("mine")
    assert load_dataset("medvqa-xl", "fr", split="test")[0]["question"] != "Changé ?"

    french = shutil.copytree(LANGUAGES["fr"].folder, tmp_path / "medvqa-xl-languages/fr")
    lines = [json.loads(line) for line in (french / "demo.jsonl").read_bytes().splitlines()]
    (french / "demo.jsonl").write_text(
        "\n".join(json.dumps(e | {"question": "Changé ?"}) for e in lines)
    )
    build_folder(folder, ["demo_pr"])
    assert load_dataset("medvqa-xl", "fr", split="test")[0]["question"] == "Changé ?"
    assert len(list(folder.glob("data/*.parquet"))) == 2
    assert (folder / "data/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("answer", "cause"), [("Is it?", "use one of"), (None, "different answers")]
)
def test_a_key_that_is_no_answer_or_contradicts_another_stops_the_build(monkeypatch, answer, cause):
    from dataset_builder.sources import demo

    items = [item for item in demo.items() if item.scenario == "demo_pr"]
    answer = answer or {"yes": "no", "no": "yes"}[items[0].answer]
    monkeypatch.setattr(demo, "items", lambda: [*items, replace(items[0], id="x", answer=answer)])
    with pytest.raises(MedVqaError, match=cause):
        build_folder(Path("out"), ["demo_pr"])


def test_a_translation_is_never_paired_with_other_english(tmp_path, monkeypatch):
    from dataset_builder.sources import demo

    monkeypatch.setattr(demo, "DRAIN", demo.DRAIN._replace(question="A 17-year-old woman. Where?"))
    with pytest.raises(MedVqaError, match="no translation of demo_vti"):
        build_folder(tmp_path / "out", ["demo_vti"])


@pytest.mark.parametrize(
    ("file", "spoil", "message"),
    [
        (f"vqa-rad/{IMAGE}", None, "is missing"),
        (f"vqa-rad/{IMAGE}", lambda content: content[:-100], "altered or truncated"),
        (
            f"vqa-rad/{vqa_rad.QUESTIONS}",
            lambda content: content.replace(b"Yes", b"No", 1),
            "altered",
        ),
        (f"vqa-rad/{vqa_rad.QUESTIONS}", lambda content: content[:5000], "truncated"),
        (f"ralo/{ralo.SCORES}", lambda content: content[:5000], "truncated"),
        (f"ralo/{ralo.SCORES}", lambda content: content.replace(b",4,1,", b",1,4,", 1), "altered"),
    ],
)
def test_a_bad_source_is_named_and_the_earlier_build_stays(
    built, sources, tmp_path, file, spoil, message
):
    source = file.split("/")[0]
    writable_copy(sources / source, tmp_path / "sources" / source)
    path = tmp_path / "sources" / file
    path.write_bytes(spoil(path.read_bytes())) if spoil else path.unlink()
    shutil.copytree(built, "medvqa-xl")
    scenario = {"ralo": "siu", "vqa-rad": "pr"}[source]
    error = error_of(
        run("medvqa-xl", "build", "--scenarios", scenario, MEDVQA_XL_SOURCES="sources")
    )
    assert path.name in error and message in error and f"DIR/{source}/" in error
    assert contents(tmp_path / "medvqa-xl") == contents(built)


def test_the_scores_may_have_other_line_ends(sources, tmp_path, monkeypatch):
    expected = ralo.items()
    scores = writable_copy(sources / "ralo", tmp_path / "ralo") / ralo.SCORES
    monkeypatch.setenv("MEDVQA_XL_SOURCES", str(tmp_path))
    lines = scores.read_bytes().splitlines()
    for line_end in (b"\n", b"\r\n", b"\r"):
        scores.write_bytes(line_end.join(lines))
        assert ralo.items() == expected


def test_downloads_and_recovers_from_a_bad_download(
    built, sources, server, empty_cache, tmp_path, monkeypatch
):
    served, address = server
    monkeypatch.delenv("MEDVQA_XL_SOURCES")
    for name in vqa_rad.UPSTREAM.downloads:
        monkeypatch.setitem(vqa_rad.UPSTREAM.downloads, name, f"{address}/{name}")
    out = tmp_path / "out"
    with pytest.raises(MedVqaError, match="(?s)could not be downloaded.*MEDVQA_XL_SOURCES"):
        build_folder(out, ["pr", "aar"])

    shutil.copyfile(sources / "vqa-rad" / vqa_rad.QUESTIONS, served / vqa_rad.QUESTIONS)
    with zipfile.ZipFile(tmp_path / "whole.zip", "w") as archive:
        for image in (sources / "vqa-rad").rglob("*.jpg"):
            archive.write(image, f"any/depth/{image.name}")
    (served / "images.zip").write_bytes((tmp_path / "whole.zip").read_bytes()[:100_000])
    with pytest.raises(MedVqaError, match="damaged or truncated"):
        build_folder(out, ["pr", "aar"])
    assert not out.exists()

    shutil.copyfile(tmp_path / "whole.zip", served / "images.zip")
    build_folder(out, ["pr", "aar"])
    assert contents(out) == contents(built)


def test_without_one_source_the_error_gives_the_command_for_the_rest(sources, tmp_path):
    (tmp_path / "some").mkdir()
    (tmp_path / "some/ralo").symlink_to(sources / "ralo")
    error = error_of(run("medvqa-xl", "build", "--out", "my data", MEDVQA_XL_SOURCES="some"))
    assert "VQA-RAD" in error and "WorldMedQA-V" in error and "DIR/worldmedqa/" in error
    assert error.strip().endswith("medvqa-xl build --scenarios siu --out 'my data'")


def test_a_failed_write_leaves_the_earlier_build_whole(tmp_path, monkeypatch):
    build_folder(tmp_path, ["demo_pr"])
    before = read_folder(tmp_path)

    def disk_full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("hub_card.writing.render_card", disk_full)
    with pytest.raises(MedVqaError, match="No space left"):
        build_folder(tmp_path, ["demo_aar"])
    assert read_folder(tmp_path) == before


def test_refuses_unknown_scenarios_and_someone_elses_folder(tmp_path):
    assert "pr, aar, siu, vti" in error_of(run("medvqa-xl", "build", "--scenarios", "xyz"))
    assert "do not mix" in error_of(run("medvqa-xl", "build", "--scenarios", "demo,pr"))
    (tmp_path / "README.md").write_text("# My project")
    assert "not our card" in error_of(
        run("medvqa-xl", "build", "--scenarios", "demo", "--out", ".")
    )
    assert contents(tmp_path) == {"README.md": b"# My project"}


def test_load_builds_on_first_use_and_names_what_is_wrong(built, empty_cache, monkeypatch):
    assert medvqa_xl.load("aar", "test").num_rows == 118 * 8
    assert set(medvqa_xl.load("demo", "test")["source"]) == {"synthetic"}
    with pytest.raises(MedVqaError, match="Unknown config 'de'. Choose from: all"):
        medvqa_xl.load("de", "test")
    with pytest.raises(MedVqaError, match="Unknown split"):
        medvqa_xl.load("pr", "train")
    monkeypatch.setenv("MEDVQA_XL_DATASET", str(built))
    assert medvqa_xl.load("zh", "test").num_rows == 484
    with pytest.raises(MedVqaError, match="built without the scenario 'siu'"):
        medvqa_xl.load("siu", "test")


def test_tasks_read_the_variable_then_the_working_folder(built, whole, tmp_path, monkeypatch):
    shutil.copytree(built, "medvqa-xl")
    here = open_scenario("pr")
    assert here.location == str(tmp_path / "medvqa-xl")
    with pytest.raises(MedVqaError, match="built without the scenario 'siu'"):
        open_scenario("siu")
    monkeypatch.setenv("MEDVQA_XL_DATASET", str(whole))
    assert (open_scenario("pr").location, open_scenario("pr").digest) == (str(whole), here.digest)
    assert here.digest in (built / "README.md").read_text()
    monkeypatch.setenv("MEDVQA_XL_DATASET", "./not/there")
    with pytest.raises(MedVqaError, match="is not a folder"):
        open_scenario("pr")


def test_a_damaged_or_newer_dataset_is_refused(tmp_path):
    build_folder(tmp_path, ["demo_pr"])
    next(tmp_path.glob("data/*")).write_bytes(b"PAR1")
    with pytest.raises(MedVqaError, match="damaged"):
        read_folder(tmp_path)
    card = tmp_path / "README.md"
    card.write_text(card.read_text().replace("medvqa_xl_format: 1", "medvqa_xl_format: 2"))
    with pytest.raises(MedVqaError, match="Upgrade"):
        read_folder(tmp_path)


def test_the_first_three_packages_import_without_torch():
    modules = "hub_card.folder, lmeval_tasks.dataset, lmeval_tasks.answers, lmeval_tasks.task"
    modules += ", hub_card.publish, lmeval_tasks.api.models"
    result = run("python", "-c", f"import sys; sys.modules['torch'] = None; import {modules}")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("question", ["null", '" "', '"Oui ?",'])
def test_a_bad_translation_line_is_named(tmp_path, monkeypatch, question):
    line = f'{{"source": "a", "translation": "edited", "question": {question}}}'
    (tmp_path / "fr").mkdir()
    (tmp_path / "fr/demo.jsonl").write_text(f"\n{line}\n")
    monkeypatch.setenv("MEDVQA_XL_LANGUAGES", str(tmp_path))
    with pytest.raises(MedVqaError, match="demo.jsonl, line 2"):
        build_folder(tmp_path / "out", ["demo_pr"])
