"""Collections to try the product on. They are computed, then handed to a study as files like anyone's."""

import io
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
import scipy.linalg
from numpy.typing import NDArray
from PIL import Image

from somviz.descriptors.textures import Patches, colour_textures, grey_textures
from somviz.settings import Settings
from somviz.study.example_texts import messages
from somviz.study.study import Study

Images = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    title: str
    blurb: str
    make: Callable[[], Mapping[str, pd.DataFrame | bytes]]
    """Tables, and zips of pictures, by name."""
    settings: Settings = field(default_factory=Settings)

    def fill(self, study: Study) -> None:
        for name, content in self.make().items():
            if isinstance(content, bytes):
                study.upload(f"{name}.zip", [content])
            else:
                study.upload(f"{name}.csv", [content.to_csv(index=False, float_format="%.6g").encode()])
        study.edit(lambda manifest: replace(manifest, settings=self.settings))
        study.read()


def digits() -> dict[str, pd.DataFrame | bytes]:
    """scikit-learn's 1,797 digits (Alpaydin and Kaynak, UCI), described five ways."""
    from sklearn.datasets import load_digits  # slow to import, and needed by nothing else here

    data = load_digits()
    images = data.images
    descriptors = {
        "pixels": images,
        "profiles": np.hstack([images.sum(axis=1), images.sum(axis=2)]),
        "spectrum": np.abs(np.fft.rfft2(images)),
        "edges": _edge_directions(images),
        "moments": _central_moments(images),
    }
    tables = {name: _table(values.reshape(len(images), -1)) for name, values in descriptors.items()}
    enlarged = (255 - images * 255 / 16).astype(np.uint8).repeat(4, axis=1).repeat(4, axis=2)
    return _with_pictures(tables | {"digit": pd.DataFrame({"label": data.target})}, enlarged)


def diabetes() -> dict[str, pd.DataFrame]:
    """Returns scikit-learn's 442 patients (Efron, Hastie, Johnstone and Tibshirani), with the progression a year on."""
    from sklearn.datasets import load_diabetes

    data = load_diabetes(as_frame=True, scaled=False).frame.set_axis(pd.RangeIndex(1, 443, name="id"))
    serum = ["cholesterol", "LDL", "HDL", "cholesterol over HDL", "log triglycerides", "glucose"]
    tables = {
        "body": data[["bmi", "bp"]].set_axis(["body mass index", "blood pressure"], axis=1),
        "serum": data.filter(regex=r"s\d").set_axis(serum, axis=1),
        "labels": data[["target"]].set_axis(["progression"], axis=1),
        "meta": data[["age"]].assign(sex=data["sex"].map("sex {:.0f}".format)),
    }
    return {name: table.reset_index() for name, table in tables.items()}


def simplex(seed: int = 0) -> dict[str, pd.DataFrame]:
    """11 Gaussians of 100 points, on the corners of a simplex with unit edges in 10 dimensions."""
    corners = scipy.linalg.helmert(11).T / np.sqrt(2)
    corner = np.repeat(np.arange(11), 100)
    points = corners[corner] + np.random.default_rng(seed).normal(scale=0.25, size=(len(corner), 10))
    return {"simplex": _table(points).assign(label=[f"corner {index + 1}" for index in corner])}


def textures(name: str, cut: Callable[[], Patches]) -> dict[str, pd.DataFrame | bytes]:
    patches = cut()
    return _with_pictures({name: _table(patches.features).assign(label=patches.classes)}, patches.pictures)


def _with_pictures(tables: dict[str, pd.DataFrame], pictures: NDArray[np.uint8]) -> dict[str, pd.DataFrame | bytes]:
    ids = np.arange(1, len(pictures) + 1)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, picture in zip(ids, pictures, strict=True):
            Image.fromarray(picture).save(png := io.BytesIO(), "PNG")
            archive.writestr(zipfile.ZipInfo(f"{name}.png"), png.getvalue())
    named = {name: table.set_axis(pd.Index(ids, name="id")).reset_index() for name, table in tables.items()}
    return {**named, "pictures": packed.getvalue()}


def _table(values: NDArray[np.floating]) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"x{index + 1}" for index in range(values.shape[1])])


def _edge_directions(images: Images, directions: int = 8) -> NDArray[np.float64]:
    """The gradient's strength in each direction, summed over each quarter of the picture."""
    down, across = np.gradient(images, axis=(1, 2))
    direction = np.rint(np.arctan2(down, across) / (2 * np.pi) * directions) % directions
    strength = np.hypot(down, across)[..., None] * (direction[..., None] == np.arange(directions))
    return strength.reshape(len(images), 2, 4, 2, 4, directions).sum(axis=(2, 4))


def _central_moments(images: Images) -> NDArray[np.float64]:
    """Of orders 2 and 3: the spread and the skew of the ink about its centre."""
    ink = images / images.sum(axis=(1, 2), keepdims=True)
    y, x = (axis - (ink * axis).sum(axis=(1, 2), keepdims=True) for axis in np.indices(images.shape[1:]))
    powers = [(p, order - p) for order in (2, 3) for p in range(order + 1)]
    return np.column_stack([(ink * y**p * x**q).sum(axis=(1, 2)) for p, q in powers])


EXAMPLES = {
    "digits": Example(
        "Handwritten digits",
        "1,797 digits described five ways: pixels, profiles, spectrum, edges and moments.",
        digits,
    ),
    "messages": Example(
        "Help-desk messages",
        "900 generated texts in 5 queues, by words, trigrams and style. 18 labels are wrong: find them.",
        messages,
    ),
    "diabetes": Example(
        "Diabetes",
        "442 patients, by body and by blood serum, with age and sex beside them. The target is a measurement.",
        diabetes,
        Settings(labelling="progression"),
    ),
    "simplex": Example(
        "Simplex",
        "11 clusters in 10 dimensions. A flat projection mixes them, and a map keeps them apart.",
        simplex,
        Settings(scale="none"),
    ),
    "grey": Example(
        "Grey textures",
        "245 patches of 5 textures, by wavelet energies that ignore rotation.",
        partial(textures, "wavelet rings", grey_textures),
    ),
    "colour": Example(
        "Colour textures",
        "1,024 patches of 16 textures, by 48 colour wavelet energies.",
        partial(textures, "colour wavelets", colour_textures),
    ),
}
