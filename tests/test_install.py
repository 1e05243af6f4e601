"""The wheel, installed outside the checkout."""

import subprocess
import sysconfig
import venv
from pathlib import Path

from support import ROOT, run


def test_a_wheel_gives_the_stock_harness_our_model_and_tasks(tiny, tmp_path):
    assert run("hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT).returncode == 0
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    installed = run("pip", "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"))
    assert installed.returncode == 0, installed.stderr
    # Lends the dependencies. Path files in a folder lent this way are not run, so neither the
    # checkout nor its hook comes along.
    site = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "env"}))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def output(*command):
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert str(site) in output(python, "-c", "import steering; print(steering.__file__)")
    assert "Wrote 576 rows" in output(python.with_name("medvqa-xl"), "build", "--scenarios", "demo")
    assert "medvqa_xl_demo_vti_bg" in output(
        *(python, "-m", "lm_eval", "--model", "hf-steered"),
        *("--model_args", f"pretrained={tiny()}", "--tasks", "medvqa_xl_demo_vti_bg"),
        *("--gen_kwargs", "max_gen_toks=4"),
    )
