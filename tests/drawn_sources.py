"""WorldMedQA-V's files as the Hub lays them out, with the real text and drawn images."""

import base64
import io
import random

import pandas as pd
import PIL.Image

COUNTRIES = ("brazil", "israel", "japan", "spain")


def drawn_image(seed, image_format="PNG"):
    pixels = PIL.Image.frombytes("L", (8, 8), random.Random(seed).randbytes(64))
    file = io.BytesIO()
    pixels.resize((64, 48)).save(file, image_format)
    return base64.b64encode(file.getvalue()).decode()


def read_table(path):
    return pd.read_csv(path, sep="\t", dtype=str, na_filter=False)


def write_worldmedqa(text_folder, folder):
    folder.mkdir(parents=True)
    for country in COUNTRIES:
        table = read_table(text_folder / f"{country}_english.tsv")
        table.insert(1, "image", [drawn_image(f"{country}{row}") for row in table.index])
        table.to_csv(folder / f"{country}_english_processed.tsv", sep="\t", index=False)
