"""openai-vision against a real server: `transformers serve` with SmolVLM, on loopback."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from support import evaluate, replies

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def with_one_tile(model, folder):
    """The server has no option for it."""
    folder.mkdir()
    for file in Path(snapshot_download(model, allow_patterns="*.json")).glob("*.*"):
        (folder / file.name).symlink_to(file)
    settings = json.loads((file := folder / "preprocessor_config.json").read_bytes())
    file.unlink()
    file.write_text(json.dumps(settings | {"do_image_splitting": False}))
    return folder


@pytest.fixture
def served(downloaded, tmp_path):
    model = with_one_tile(downloaded(MODEL), tmp_path / "smolvlm")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command) as server:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None:
                        break
                time.sleep(0.5)
            yield model, f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_smolvlm_replies_alike_through_a_server_and_through_the_engine(served, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    model, address = served
    tasks = ["medvqa_xl_demo_pr_en", "medvqa_xl_demo_pr_th", "medvqa_xl_demo_siu_zh"]
    remote = evaluate(f"model={model},base_url={address}", tasks, model="openai-vision", limit=1)
    local = evaluate(f"pretrained={model},method=none", tasks, limit=1)
    assert replies(remote) == replies(local)
    assert remote["results"] == local["results"]
