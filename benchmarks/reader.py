"""How `read_answer` compares with the judge of WorldMedQA-V's published replies, and its speed.

Give a JSON Lines file with `reply`, `options`, `language` and `judge`.
"""

import json
import sys
import time
from pathlib import Path

from lmeval_tasks import read_answer

# Replies that loop, and so could make a pattern backtrack.
LOOPS = ["A. ", "B\n", "answer is ", "yes, ", "(", " ", "<think>", "ุ่", "Pneumonia ", "a", "答案是"]


def agreement(rows: list[dict]) -> dict[str, float]:
    """Rows judged A are left out: the judge recorded many refusals so."""
    pairs = [(read_answer(r["reply"], r["options"], r["language"]), r["judge"]) for r in rows]
    judged = [(ours, judge) for ours, judge in pairs if judge in ("B", "C", "D")]
    unjudged = [ours for ours, judge in pairs if judge is None]
    return {
        "same letter": sum(ours == judge for ours, judge in judged) / len(judged),
        "another letter": sum(ours not in (None, judge) for ours, judge in judged) / len(judged),
        "letter where the judge found none": sum(map(bool, unjudged)) / len(unjudged),
    }


def seconds(reply: str, options: list[str], language: str) -> float:
    start = time.process_time()
    read_answer(reply, options, language)
    return time.process_time() - start


if __name__ == "__main__":
    rows = list(map(json.loads, Path(sys.argv[1]).read_bytes().splitlines()))
    for name, share in agreement(rows).items():
        print(f"{name}: {share:.1%}")
    total = sum(seconds(row["reply"], row["options"], row["language"]) for row in rows)
    print(f"{len(rows) / total:,.0f} replies a second")
    growth = max(
        (seconds(loop * 100_000, *asked) / seconds(loop * 10_000, *asked), loop)
        for loop in LOOPS
        for asked in [([], "th"), (["Pneumonia", "Cyst"], "zh")]
    )
    print(f"A tenfold reply takes at most {growth[0]:.0f} times as long ({growth[1]!r})")
