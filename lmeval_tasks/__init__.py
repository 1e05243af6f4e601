"""MedVQA-XL's tasks for lm-evaluation-harness."""

# Every interpreter start imports this package (see registration.py), so it imports nothing itself.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from lmeval_tasks.answers import read_answer

__all__ = ["METRIC", "read_answer"]

METRIC = f"{__path__[0]}/metric/medvqa_xl_metric.py"


def __getattr__(name: str) -> object:
    if name == "read_answer":
        from lmeval_tasks.answers import read_answer

        return read_answer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
