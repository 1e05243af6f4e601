"""`medvqa-xl publish` and `publish-vectors`, with the real client against a Hub on loopback."""

import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from datasets import Image, List, load_dataset
from invented_mmxu import MARK, write_mmxu
from support import LM_EVAL, command, error_of, run, saved_results

from dataset_builder.parquet import read_rows, write_rows
from hub_card.folder import config_names, read_folder

NAME = "me/medvqa-xl"


def publish(hub, *options, dataset="medvqa-xl-demo"):
    return run("medvqa-xl", "publish", dataset, NAME, *options, **hub.environment)


def loaded(folder, config):
    halves = load_dataset(str(folder), config).cast_column("images", List(Image(decode=False)))
    return {split: half.to_list() for split, half in halves.items()}


def test_what_is_uploaded_loads_as_the_build_and_nothing_else_goes(hub):
    command("build", "--scenarios", "demo")
    folder = Path("medvqa-xl-demo")
    for stray in (".env", "notes.txt", "data/demo-test-0000000000000000.parquet"):
        (folder / stray).write_text("secret")
    listing = publish(hub, "--dry-run").stdout
    assert hub.requests == []

    assert publish(hub).returncode == 0
    repo, checkout = hub.repos["dataset", NAME], hub.checkout(NAME)
    assert (repo.private, repo.commits) == (True, 1)
    sizes = {name: f"{len(content):,}" for name, content in repo.files.items() if content}
    assert dict(re.findall(r"(?m)^(\S+) +([\d,]+) ", listing)) == sizes
    assert "CC0" in listing
    assert b"secret" not in b"".join(request.body for request in hub.requests)
    assert loaded(checkout, "demo") == read_folder(folder)
    assert loaded(checkout, "th") == loaded(folder, "th")
    assert f'load_dataset("{NAME}"' in (checkout / "README.md").read_text("utf-8")
    for file in checkout.glob("data/*"):
        groups = pq.ParquetFile(file).metadata.to_dict()["row_groups"]
        assert max(group["num_rows"] for group in groups) <= 100

    old = {name for name in repo.files if name.startswith("data/")}
    repo.files["LICENSE"] = b"Theirs"
    command("build", "--scenarios", "demo_pr")
    assert publish(hub, "--public").returncode == 0
    assert not old & repo.files.keys()
    assert (repo.private, repo.files["LICENSE"]) == (False, b"Theirs")
    assert list(repo.tags.values()) == [f"{1:040}", f"{2:040}"]
    assert "is public. Give --public" in error_of(publish(hub))


def test_faults_stop_it_and_a_failed_upload_changes_nothing(hub):
    command("build", "--scenarios", "demo_pr")
    hub.failing = "/objects/batch"
    assert "hf auth login" in error_of(publish(hub))
    assert hub.repos["dataset", NAME].commits == 0
    hub.requests.clear()
    (file,) = Path("medvqa-xl-demo").glob("data/*-test-*")
    write_rows([row | {"answer": "B"} for row in read_rows([file])], file)
    assert "nothing was published" in error_of(publish(hub))
    assert "NAMESPACE/NAME" in error_of(run("medvqa-xl", "publish", "medvqa-xl-demo", "name"))
    assert hub.requests == []


def test_restricted_rows_never_go_up(hub, sources, tmp_path):
    command("build", "--scenarios", "aar", *write_mmxu(tmp_path, 60))
    assert set(load_dataset("medvqa-xl", split="test")["scenario"]) == {"aar"}
    result = publish(hub, "--i-may-publish-vti", dataset="medvqa-xl")
    assert "Leaves out siu_mimic" in result.stdout, result.stderr
    assert loaded(hub.checkout(NAME), "all") == read_folder(Path("medvqa-xl"), ["aar"])
    for content in hub.repos["dataset", NAME].files.values():
        assert not re.search(f"{MARK}|siu_mimic|mimic-p".encode(), content)


def test_vti_needs_the_users_word_and_is_otherwise_built_locally(hub, whole, all_sources, tiny):
    shutil.copytree(whole, "medvqa-xl")
    assert "worldmedqa" in command("publish", "medvqa-xl", NAME, "--dry-run", "--i-may-publish-vti")
    assert publish(hub, dataset="medvqa-xl").returncode == 0
    checkout = hub.checkout(NAME)
    assert "vti" not in config_names(checkout)
    assert "vti-" not in (checkout / "labels.csv").read_text()
    card = (checkout / "README.md").read_text("utf-8")
    assert "medvqa-xl build --scenarios vti" in card
    guesses = re.findall(r"\| the prior film's scores .*", (whole / "README.md").read_text("utf-8"))
    assert guesses[0] in card

    result = run(
        *(*LM_EVAL, "--model", "hf-steered", "--model_args", f"pretrained={tiny()},method=none"),
        *("--tasks", "medvqa_xl_pr_en,medvqa_xl_vti_en", "--limit", 1, "--output_path", "out"),
        *("--gen_kwargs", "max_gen_toks=2"),
        **hub.environment | {"MEDVQA_XL_DATASET": NAME, "MEDVQA_XL_SOURCES": all_sources},
    )
    assert result.returncode == 0, result.stderr
    configs = saved_results(Path("out"))["configs"]
    assert configs["medvqa_xl_pr_en"]["metadata"]["dataset"] == NAME
    digest = configs["medvqa_xl_vti_en"]["metadata"]["dataset_digest"]
    assert digest in (whole / "README.md").read_text("utf-8")


@pytest.mark.usefixtures("empty_cache")
def test_published_vectors_load_by_their_hub_id(hub, tiny):
    arguments = ("--model_args", f"pretrained={tiny()}", "--scenarios", "demo_pr")
    command("calibrate", *arguments, "--languages", "zh", "--out", "v.safetensors")
    done = run("medvqa-xl", "publish-vectors", "v.safetensors", "me/vectors", **hub.environment)
    assert done.returncode == 0, done.stderr
    assert hub.repos["model", "me/vectors"].private
    result = run(
        *(*LM_EVAL, "--model", "hf-steered", "--tasks", "medvqa_xl_demo_pr_zh", "--limit", 1),
        *("--model_args", f"pretrained={tiny()},vectors=me/vectors", "--output_path", "out"),
        *("--gen_kwargs", "max_gen_toks=2"),
        **hub.environment,
    )
    assert result.returncode == 0, result.stderr
    used = Path(saved_results(Path("out"))["config"]["steering"]["vectors_file"])
    assert used.read_bytes() == Path("v.safetensors").read_bytes()
