"""A review sheet as xlsx, with each item's images."""

import io
from functools import cache
from pathlib import Path

import PIL.Image
import PIL.ImageOps
import xlsxwriter
from tqdm import tqdm

from dataset_builder.files import atomic_path
from dataset_builder.items import ImageFile

# In pixels. A picture is kept at twice the size shown, for zooming in.
SHOWN, KEPT = 240, 480
WIDTHS = {"images": SHOWN + 8, "english": 380, "translation": 380, "correction": 380}
WIDTHS |= {"doubts": 200, "criteria": 420, "comment": 200, "made": 200}
NARROW, CHARACTER, LINE, TALLEST = 110, 7, 18, 545
TRANSLATED = ("translation", "correction")
LEFT_TO_RIGHT, RIGHT_TO_LEFT, MOVE_AND_SIZE = 1, 2, 1


def write_workbook(
    out: Path, table: list[dict[str, str]], images: list[list[ImageFile]], right_to_left: bool
) -> None:
    columns = ["id", "images", *list(table[0])[1:]]
    picture = cache(_side_by_side)
    with atomic_path(out) as draft, xlsxwriter.Workbook(draft) as book:
        sheet = book.add_worksheet("review")
        if right_to_left:
            sheet.right_to_left()
        # As text, so that nothing that is there or is typed becomes a formula or a date.
        text = {"num_format": "@", "text_wrap": True, "valign": "top"}
        for number, name in enumerate(columns):
            order = RIGHT_TO_LEFT if right_to_left and name in TRANSLATED else LEFT_TO_RIGHT
            style = book.add_format(text | {"reading_order": order})
            sheet.set_column_pixels(number, number, WIDTHS.get(name, NARROW), style)
        sheet.write_row(0, 0, columns, book.add_format({"bold": True, "bottom": 1}))
        sheet.freeze_panes(1, 1)
        verdicts = {"validate": "list", "source": ["pass", "fail", "discard"]}
        sheet.data_validation(
            1, columns.index("medical"), len(table), columns.index("linguistic"), verdicts
        )
        for number, line in enumerate(tqdm(table, "Writing", delay=2), start=1):
            for name, value in line.items():
                if value:
                    sheet.write_string(number, columns.index(name), value)
            sheet.set_row_pixels(number, _height(line))
            file = picture(*(image["bytes"] for image in images[number - 1]))
            place = {"x_offset": 4, "y_offset": 4, "object_position": MOVE_AND_SIZE}
            scale = dict.fromkeys(["x_scale", "y_scale"], SHOWN / KEPT)
            sheet.insert_image(
                number, 1, "image.jpg", {"image_data": io.BytesIO(file)} | place | scale
            )


def _height(line: dict[str, str]) -> int:
    across = WIDTHS["english"] // CHARACTER
    lines = max(
        sum(1 + len(part) // across for part in line[name].splitlines())
        for name in ("english", "translation")
    )
    return min(TALLEST, max(SHOWN + 8, LINE * (lines + 1)))


def _side_by_side(*files: bytes) -> bytes:
    width = KEPT // len(files)
    sheet, saved = PIL.Image.new("RGB", (KEPT, KEPT), "white"), io.BytesIO()
    for number, file in enumerate(files):
        with PIL.Image.open(io.BytesIO(file)) as image:
            image.draft("RGB", (KEPT, KEPT))
            fitted = PIL.ImageOps.contain(image.convert("RGB"), (width - 2, KEPT))
        sheet.paste(fitted, (number * width, 0))
    sheet.save(saved, "JPEG", quality=85)
    return saved.getvalue()
