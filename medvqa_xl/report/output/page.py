"""The page: one file, with no script, that loads nothing."""

import base64
import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from dataset_builder.items import LETTERS
from dataset_builder.languages import LANGUAGES
from dataset_builder.scenarios import SCENARIOS
from medvqa_xl.report.content import Figure, Part
from medvqa_xl.report.output.display import display


def render_page(parts: list[Part]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["figure"] = lambda block: isinstance(block, Figure)
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    templates.filters["keep_intervals_whole"] = lambda text: re.sub(r", (?=[+-]\d)", ",\xa0", text)
    templates.globals.update(display=display, languages=LANGUAGES, scenarios=SCENARIOS)
    templates.globals.update(letters=LETTERS)
    return templates.get_template("page.html.jinja").render(parts=parts)
