"""A table as CSV and as LaTeX. In both, a user's text stays text."""

import csv
import io
from dataclasses import asdict

from dataset_builder.items import tidy
from medvqa_xl.report.content import Table
from medvqa_xl.report.output.display import columns_of, display

FORMULA_STARTS = ("=", "+", "-", "@")
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # At the start of a row, these would be read as arguments of the line break before it.
    | {"[": "{[}", "*": "{*}"}
)
ROWS_A_PAGE = 40
FLOAT = r"""\begin{table*}
\centering\small
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{%s}
\toprule
%s
\midrule
%s
\bottomrule
\end{tabular}}
\caption{%s}
\end{table*}
"""


def as_csv(table: Table) -> str:
    """Every column, unrounded, and on each row what the table rests on."""
    rows = [row | asdict(table.basis) for row in table.rows]
    names = [*columns_of(table.rows), *asdict(table.basis)]
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(names)
    writer.writerows([_no_formula(row.get(name)) for name in names] for row in rows)
    return file.getvalue()


def _no_formula(value: object) -> object:
    risky = isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if risky else value


def as_latex(table: Table) -> str:
    shown = display(table)
    alignment = "".join("r" if numeric else "l" for numeric in shown.numeric)
    lines = [_line([" ".join(value) for value in row]) for row in shown.rows]
    # LaTeX numbers its own tables.
    caption = _escape(f"{table.title.rpartition('. ')[2]}: {table.caption} {shown.basis}")
    floats = [
        FLOAT % (alignment, _line(shown.headings), "\n".join(lines[i : i + ROWS_A_PAGE]), caption)
        for i in range(0, len(lines), ROWS_A_PAGE)
    ]
    return "\n".join(["% Needs \\usepackage{booktabs,graphicx}.", *floats])


def _line(texts: list[str]) -> str:
    return " & ".join(map(_escape, texts)) + r" \\"


def _escape(text: str) -> str:
    return tidy(text).translate(ESCAPES)
