"""Ways to call the product as users do."""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest
from lm_eval import simple_evaluate
from lm_eval.__main__ import cli_evaluate
from lm_eval.tasks import TaskManager
from typer.testing import CliRunner

from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_for
from medvqa_xl.cli.app import app
from steering.chat import make_prompt

ROOT = Path(__file__).parent.parent
LM_EVAL = ("python", ROOT / "tests/quick_lm_eval.py")


def run(*command, cwd=None, **environment):
    """Runs an installed command in a new process."""
    program = Path(sys.executable).with_name(command[0])
    return subprocess.run(
        [program, *map(str, command[1:])],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
    )


def command(*arguments):
    """`medvqa-xl` in this process. It raises MedVqaError where the command would show one."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def error_of(result):
    """The message of a command that must have failed cleanly."""
    assert result.returncode != 0
    assert "Traceback" not in result.stderr, result.stderr
    assert result.stderr.count("Error: ") == 1, result.stderr
    return result.stderr.partition("Error: ")[2]


@cache
def task_manager():
    return TaskManager(include_defaults=False)  # Indexing the harness's own tasks takes seconds.


def evaluate(model_args, tasks, model="hf-steered", **options):
    options = {"gen_kwargs": {"max_gen_toks": 6}, "bootstrap_iters": 0} | options
    return simple_evaluate(model, model_args, tasks, task_manager=task_manager(), **options)


def lm_eval(*arguments):
    """The `lm_eval` command's own entry point, in this process, and what it saves."""
    with tempfile.TemporaryDirectory() as out, pytest.MonkeyPatch.context() as patch:
        command = ["lm_eval", "--model", "hf-steered", "--log_samples", "--output_path", out]
        patch.setattr(sys, "argv", command + list(map(str, arguments)))
        patch.setattr("lm_eval.tasks.TaskManager", lambda **_: task_manager())
        patch.setattr("lm_eval.evaluator.add_env_info", lambda _: None)  # It takes seconds.
        cli_evaluate()
        return saved_results(Path(out))


def rows_of(scenarios, languages, count):
    return [
        row
        for scenario in scenarios
        for language in languages
        for row in open_scenario(scenario).rows("test", language)[:count]
    ]


def prompts_of(model, rows):
    return [make_prompt(model, prompt_for(row), row) for row in rows]


def replies(results):
    return {
        (sample["doc"]["id"], sample["doc"]["language"]): sample["resps"][0][0]
        for samples in results["samples"].values()
        for sample in samples
    }


def saved_results(folder):
    """What `lm_eval --output_path folder --log_samples` wrote."""
    (file,) = folder.rglob("results_*.json")
    samples = {
        path.name: [json.loads(line) for line in path.read_bytes().splitlines()]
        for path in folder.rglob("samples_*.jsonl")
    }
    return json.loads(file.read_bytes()) | {"samples": samples}


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
