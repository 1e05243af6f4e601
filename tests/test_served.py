"""openai-vision against a real server."""

from served import MODEL, serving, with_one_tile
from support import evaluate, replies


def test_smolvlm_replies_alike_through_a_server_and_the_engine(downloaded, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    model = with_one_tile(downloaded(MODEL), tmp_path / "smolvlm")
    tasks = ["medvqa_xl_demo_pr_th", "medvqa_xl_demo_siu_en"]
    with serving(model) as address:
        remote = evaluate(f"model={model},base_url={address}", tasks, "openai-vision", limit=1)
    local = evaluate(f"pretrained={model},method=none", tasks, limit=1)
    assert replies(remote) == replies(local)
    assert remote["results"] == local["results"]
