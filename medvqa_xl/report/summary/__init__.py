"""The plain answers at the top of the report. They quote its tables."""

import textwrap

from medvqa_xl.report.cells import Cell
from medvqa_xl.report.content import Finding, Part, Row
from medvqa_xl.report.summary.gaps import gap_finding
from medvqa_xl.report.summary.settings import settings_finding
from medvqa_xl.report.summary.steering import steering_finding


def findings(cells: list[Cell], tables: dict[str, list[Row]]) -> list[Finding]:
    every = [gap_finding(cells, tables), steering_finding(cells, tables), settings_finding(tables)]
    return [finding for finding in every if finding]


def plain_summary(parts: list[Part]) -> str:
    paragraphs = []
    for part in parts:
        paragraphs.append(part.title)
        for finding in part.findings:
            answer = textwrap.fill(f"{finding.question} {finding.answer} {finding.evidence}", 100)
            paragraphs.append("\n".join([answer, *map(_bullet, finding.details)]))
        if part.notes:
            paragraphs.append("\n".join(["Notes", *map(_bullet, part.notes)]))
    return "\n\n".join([*paragraphs, "Square brackets hold 95% intervals."])


def _bullet(text: str) -> str:
    return textwrap.fill(
        text,
        width=100,
        initial_indent="  - ",
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
