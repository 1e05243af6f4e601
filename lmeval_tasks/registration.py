"""Makes the stock `lm_eval` command find our tasks and models.

lm_eval 0.4.13 reads no entry points, so `zz_medvqa_xl.pth` installs this import hook when Python
starts. It must stay quick to import: it does nothing until lm_eval itself is imported.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType, TracebackType
    from typing import Any

TASK_FOLDER = os.path.join(os.path.dirname(__file__), "yaml")
MODELS = {
    "hf-steered": "steering.harness:SteeredModel",
    "openai-vision": "lmeval_tasks.api.models:OpenAiVision",
    "anthropic-vision": "lmeval_tasks.api.models:AnthropicVision",
}


def _add_models(_: ModuleType) -> None:
    from lm_eval.api.registry import model_registry

    for name, target in MODELS.items():
        if name not in model_registry:
            model_registry.register(name, target=target)


def _add_tasks(manager: ModuleType) -> None:
    from lmeval_tasks.generate_yaml import user_task_folders

    # A later lm_eval reads our entry point.
    ours = [] if hasattr(manager, "discover_plugin_task_paths") else [TASK_FOLDER]
    original = manager.TaskManager.__init__

    def with_our_tasks(
        self: object,
        verbosity: str | None = None,
        include_path: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        theirs = include_path if isinstance(include_path, list | tuple) else [include_path]
        paths = [*ours, *user_task_folders(), *filter(None, theirs)]
        original(self, verbosity, paths, *args, **kwargs)

    manager.TaskManager.__init__ = with_our_tasks


def _add_safeguards(evaluator: ModuleType) -> None:
    from lmeval_tasks.safeguards import guard

    guard(evaluator)


def _show_our_errors_plainly(_: ModuleType) -> None:
    from dataset_builder.errors import MedVqaError

    original = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, MedVqaError):
            print(f"\nError: {error}", file=sys.stderr)
        else:
            original(kind, error, trace)

    sys.excepthook = show


AFTER_IMPORT = {
    "lm_eval.models": _add_models,
    "lm_eval.tasks.manager": _add_tasks,
    "lm_eval.evaluator": _add_safeguards,
    "lm_eval._cli": _show_our_errors_plainly,
}


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in AFTER_IMPORT:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_then_extend(module: ModuleType) -> None:
            execute(module)
            AFTER_IMPORT[name](module)

        spec.loader.exec_module = execute_then_extend  # type: ignore[method-assign]
        return spec


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
