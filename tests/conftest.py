import functools
import http.server
import os
import shutil
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import settings

# Hugging Face libraries read these on import. Downloaded models are the only cache that is kept.
CACHE = tempfile.mkdtemp(prefix="medvqa-xl-tests-")
os.environ["HF_ASSETS_CACHE"] = f"{CACHE}/assets"
os.environ["HF_DATASETS_CACHE"] = f"{CACHE}/datasets"
os.environ.pop("MEDVQA_XL_DATASET", None)
os.environ.pop("MEDVQA_XL_LANGUAGES", None)
SHARED = Path(__file__).parent.parent.parent / "shared"
SOURCES = Path(os.environ.get("MEDVQA_XL_SOURCES") or SHARED / "sources").resolve()
os.environ["MEDVQA_XL_SOURCES"] = str(SOURCES)  # No test downloads a source from the internet.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(CACHE, ignore_errors=True)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sources():
    if not (SOURCES / "vqa-rad").is_dir():
        pytest.skip("needs the upstream files: set MEDVQA_XL_SOURCES")
    return SOURCES


@pytest.fixture(scope="session")
def all_sources(sources, tmp_path_factory):
    """The real VQA-RAD and RALO, and WorldMedQA-V's real text with drawn images."""
    from drawn_sources import write_worldmedqa

    text = sources.parent / "worldmedqa-text"
    if not text.is_dir():
        pytest.skip("needs WorldMedQA-V's text in worldmedqa-text/, beside MEDVQA_XL_SOURCES")
    folder = tmp_path_factory.mktemp("sources")
    for name in ("vqa-rad", "ralo"):
        (folder / name).symlink_to(sources / name)
    write_worldmedqa(text, folder / "worldmedqa")
    return folder


@pytest.fixture(scope="session")
def whole(all_sources, tmp_path_factory):
    """All four scenarios, built by the command."""
    from support import run

    parent = tmp_path_factory.mktemp("whole")
    result = run("medvqa-xl", "build", cwd=parent, MEDVQA_XL_SOURCES=all_sources)
    assert result.returncode == 0, result.stderr
    return parent / "medvqa-xl"


@pytest.fixture(scope="session")
def built(sources, tmp_path_factory):
    """PR and AAR, built by the command."""
    from support import run

    parent = tmp_path_factory.mktemp("built")
    result = run("medvqa-xl", "build", "--scenarios", "pr,aar", cwd=parent)
    assert result.returncode == 0, result.stderr
    return parent / "medvqa-xl"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """tiny(family) is the folder of a tiny random model."""
    from tiny_models import save_tiny_model

    @functools.cache
    def folder(family="idefics3", seed=0, like_smolvlm=False):
        return save_tiny_model(family, tmp_path_factory.mktemp(family), seed, like_smolvlm)

    return folder


@pytest.fixture(scope="session")
def downloaded():
    """downloaded(model_id) is the id, once its files are in the cache."""
    from huggingface_hub import snapshot_download

    def download(model_id):
        try:
            snapshot_download(model_id, allow_patterns=["*.json", "*.safetensors", "*.txt"])
        except OSError as error:
            pytest.skip(f"needs a download of {model_id}: {type(error).__name__}")
        return model_id

    return download


@pytest.fixture
def server(tmp_path):
    """A loopback web server: (the folder that it serves, its address)."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{web.server_port}"
        web.shutdown()


@pytest.fixture
def services(monkeypatch):
    """OpenAI, Anthropic and Google Translate on loopback."""
    from mock_services import Services

    with Services() as mock:
        for name, value in mock.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("medvqa_xl.translating.google.INTERVAL", 0)
        yield mock


@pytest.fixture
def hub(tmp_path):
    """The Hub on loopback. Its client reads `hub.environment` on import, so use a new process."""
    from mock_hub import Hub

    with Hub(tmp_path) as mock:
        yield mock


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets")
    )
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets"
