"""A report as files."""

import json
from dataclasses import asdict

from medvqa_xl.report.content import Figure, Part, Row, Table
from medvqa_xl.report.output.page import render_page
from medvqa_xl.report.output.table_files import as_csv, as_latex

PAGE, DATA = "report.html", "report.json"
FORMAT_KEY, FORMAT_VERSION = "medvqa_xl_report", 1


def report_files(parts: list[Part]) -> dict[str, bytes]:
    """By their paths within the report's folder."""
    texts, figures, records = {}, {}, []
    for index, part in enumerate(parts):
        prefix = f"{part.name}-" if index else ""
        record = _record(part)
        for block in part.blocks:
            if isinstance(block, Figure):
                record["figures"][block.name] = path = f"figures/{prefix}{block.name}.png"
                figures[path] = block.png
            else:
                record["tables"][block.name] = _table_record(block)
                texts[f"tables/{prefix}{block.name}.csv"] = as_csv(block)
                texts[f"tables/{prefix}{block.name}.tex"] = as_latex(block)
        records.append(record)
    data = {FORMAT_KEY: FORMAT_VERSION, "parts": records}
    texts[DATA] = json.dumps(data, ensure_ascii=False, allow_nan=False, indent=1) + "\n"
    texts[PAGE] = render_page(parts)
    # A reply that was cut off may end in half a character.
    return figures | {path: text.encode(errors="replace") for path, text in texts.items()}


def _record(part: Part) -> Row:
    return {
        "name": part.name,
        "title": part.title,
        "synthetic": part.synthetic,
        "summary": list(map(asdict, part.findings)),
        "notes": part.notes,
        "tables": {},
        "figures": {},
        "examples": [{key: each[key] for key in each if key != "images"} for each in part.examples],
    }


def _table_record(table: Table) -> Row:
    rows = [{key: row[key] for key in row if row[key] is not None} for row in table.rows]
    return {"title": table.title, "caption": table.caption, **asdict(table.basis), "rows": rows}
