"""Small pictures, each known by its colour."""

import io
import zipfile

import numpy as np
from PIL import Image

from somviz.study.pictures.thumbnails import Thumbnails

QUICK = {"sides": (4,), "dims": ()}
COLOURS = {
    f"{kind}/{kind}{n}.png": np.roll([200, 30 + 24 * n, 30], shift)
    for shift, kind in enumerate(["fire", "grass", "sea"])
    for n in range(6)
}


def png(colour):
    grain = np.random.default_rng(list(colour)).integers(-25, 26, (24, 24, 1))
    Image.fromarray((colour + grain).astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


PICTURES = {name: png(colour) for name, colour in COLOURS.items()}


def written(folder, files=PICTURES):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zipped(files=PICTURES):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def picture_in(jpeg):
    """The name of the picture whose colour is nearest."""
    colour = np.asarray(Image.open(io.BytesIO(jpeg))).mean(axis=(0, 1))
    return min(COLOURS, key=lambda name: np.abs(COLOURS[name] - colour).sum())


def pictures_shown(results):
    thumbnails = Thumbnails.of(results.study, results.manifest)
    return [picture_in(thumbnails.jpeg(index)) if has else None for index, has in enumerate(thumbnails.has)]
