"""Drawn chest phantoms. As on a radiograph, the patient's right is the image's left."""

import io
import random
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFilter

from dataset_builder.items import ImageFile

SIZE = 256
CHEST_WIDTH = 200
LUNG_CENTRE = {"right": 76, "left": 180}


@dataclass(frozen=True)
class Phantom:
    seed: int
    nodule_side: str
    nodule_is_upper: bool
    nodule_radius: int
    heart_width: int
    effusions: tuple[str, ...]


def draw(phantom: Phantom, name: str) -> ImageFile:
    chance = random.Random(phantom.seed)
    image = Image.new("L", (SIZE, SIZE))
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((14, 12, SIZE - 14, SIZE + 60), radius=60, fill=chance.randint(135, 160))
    for side, centre in LUNG_CENTRE.items():
        lung = (centre - 46, 30, centre + 46, 226)
        pen.rounded_rectangle(lung, radius=44, corners=(True, True, False, False), fill=35)
        for height in range(50, 215, 24):
            pen.arc((centre - 46, height, centre + 46, height + 40), 200, 340, fill=70, width=4)
        if side in phantom.effusions:
            pen.rectangle((centre - 46, 190, centre + 46, 226), fill=215)
    half_heart = phantom.heart_width // 2
    pen.ellipse((SIZE // 2 - half_heart, 125, SIZE // 2 + half_heart, 215), fill=185)

    # Low nodules sit far to the side, where even a wide heart does not hide them.
    outward = 0 if phantom.nodule_is_upper else 26
    x = LUNG_CENTRE[phantom.nodule_side] + (-outward if phantom.nodule_side == "right" else outward)
    y = (75 if phantom.nodule_is_upper else 155) + chance.randint(-6, 6)
    pen.circle((x, y), phantom.nodule_radius, fill=245)

    file = io.BytesIO()
    image.filter(ImageFilter.GaussianBlur(1.2)).convert("RGB").save(file, "PNG")
    return ImageFile(bytes=file.getvalue(), path=f"{name}.png")
