"""The `lm_eval` command, without indexing the harness's own tasks or listing the packages.

Those take ten seconds a run. The tests of the stock command and of the wheel keep them.
"""

import functools

import lm_eval.evaluator
import lm_eval.tasks
from lm_eval.__main__ import cli_evaluate

if __name__ == "__main__":
    manager = lm_eval.tasks.TaskManager
    manager.__init__ = functools.partialmethod(manager.__init__, include_defaults=False)
    lm_eval.evaluator.add_env_info = lambda _: None
    cli_evaluate()
