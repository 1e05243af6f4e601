"""A real server on loopback: `transformers serve` with SmolVLM."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def with_one_tile(model, folder):
    """The server has no option for it."""
    folder.mkdir()
    for file in Path(snapshot_download(model, allow_patterns=["*.json", "*.safetensors"])).glob(
        "*.*"
    ):
        (folder / file.name).symlink_to(file)
    settings = json.loads((file := folder / "preprocessor_config.json").read_bytes())
    file.unlink()
    file.write_text(json.dumps(settings | {"do_image_splitting": False}))
    return folder


@contextmanager
def serving(model):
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
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
