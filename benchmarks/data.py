"""What the benchmarks work on."""

import gzip
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

LABELS = "labels.txt"


class Workload(NamedTuple):
    kind: str
    objects: int
    columns: int
    side: int


WORKLOADS = {
    "small": Workload("images", 2_000, 64, 16),
    "medium": Workload("images", 60_000, 64, 16),
    "large": Workload("images", 60_000, 256, 64),
    "paper": Workload("images", 60_000, 256, 256),
    "noise": Workload("noise", 20_000, 128, 32),
    "plane": Workload("noise", 60_000, 2, 64),
    "sparse": Workload("sparse", 5_000, 500, 32),
    "short": Workload("sparse", 170, 3_600, 8),
    "duplicates": Workload("duplicates", 60_000, 32, 32),
}


def make_data(workload: Workload, images: Path | None) -> np.ndarray:
    return _values(workload, images).astype(np.float32)


def _values(workload: Workload, images: Path | None) -> np.ndarray:
    kind, objects, columns, _ = workload
    rng = np.random.default_rng(7)
    if kind == "noise":
        return rng.normal(size=(objects, columns))
    if kind == "sparse":
        return rng.random((objects, columns)) < 0.01
    if kind == "duplicates":
        return rng.normal(size=(200, columns))[rng.integers(200, size=objects)]
    if images is None:  # clusters with a spectrum that falls as that of images does
        clusters = rng.normal(size=(20, columns))[rng.integers(20, size=objects)]
        scores = (clusters + rng.normal(size=(objects, columns))) / np.arange(1, columns + 1) ** 0.65
    else:
        from somviz.compute.pca import principal_axes

        pixels = _read_idx(images)
        scores = principal_axes(pixels, columns).project(pixels[:objects]) / 255
    # Mixed, as a real descriptor's columns are not in order of variance.
    return scores @ np.linalg.qr(rng.normal(size=(columns, columns)))[0]


def _read_idx(path: Path) -> np.ndarray:
    """Returns a row per item of one of MNIST's files."""
    content = gzip.decompress(path.read_bytes())
    return np.frombuffer(content, np.uint8, offset=4 + 4 * content[3]).reshape(int.from_bytes(content[4:8]), -1)


def descriptor_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name != LABELS)


def write_digits(folder: Path) -> None:
    """The Digits example, in the form of mfeat."""
    from somviz.study.examples import digits

    for name, table in digits().items():
        if not isinstance(table, bytes):
            np.savetxt(folder / (LABELS if name == "digit" else name), table.drop(columns="id"), "%.6g")


def write_collection(folder: Path, objects: int, widths: list[int]) -> list[Path]:
    """Descriptors of ten overlapping clusters, whose spectra fall as those of images do, and the labels."""
    rng = np.random.default_rng(0)
    classes, shared = rng.integers(10, size=objects), rng.standard_normal((objects, 8), np.float32)
    files = [folder / f"descriptor{number}.npy" for number in range(1, len(widths) + 1)]
    for file, width in zip(files, widths, strict=True):
        scores = (
            rng.standard_normal((objects, width), np.float32) + rng.standard_normal((10, width), np.float32)[classes]
        )
        scores[:, :8] += shared
        turn = np.linalg.qr(rng.normal(size=(width, width)))[0] / np.arange(1, width + 1)[:, None] ** 0.65
        np.save(file, scores @ turn.astype(np.float32))
    np.savetxt(folder / LABELS, classes, "%d")
    return [*files, folder / LABELS]


def write_embeddings(folder: Path, objects: int, images: Path | None) -> list[Path]:
    """Writes three embeddings and the labels: unit rows from untrained networks that look at the images, if given."""
    widths = [384, 768, 1_536]
    if images is None:
        return write_collection(folder, objects, widths)
    rng, files = np.random.default_rng(0), [folder / f"model{width}.npy" for width in widths]
    pixels = _read_idx(images)[:objects].astype(np.float32)
    pixels = (pixels - pixels.mean(axis=0)) / 2_000
    for file, width in zip(files, widths, strict=True):
        inner, outer = (rng.standard_normal(shape, np.float32) for shape in ((pixels.shape[1], 2_048), (2_048, width)))
        outputs = (pixels @ inner - 0.5).clip(min=0) @ outer
        np.save(file, outputs / np.linalg.norm(outputs, axis=1)[:, None])
    np.savetxt(folder / LABELS, _read_idx(images.with_name("train-labels-idx1-ubyte.gz"))[:objects], "%d")
    return [*files, folder / LABELS]


def word_counts(texts: int, vocabulary: int) -> tuple[Any, np.ndarray]:
    """Returns the sparse counts of 120 words a text, and each one's topic. Twenty topics vary on Zipf's law."""
    from scipy.sparse import coo_array

    rng, words = np.random.default_rng(0), np.empty((texts, 120), np.int32)
    topics = rng.integers(20, size=texts)
    for topic in range(20):
        rates = rng.lognormal(size=vocabulary) * np.arange(1, vocabulary + 1) ** -1.05
        words[topics == topic] = rng.choice(vocabulary, words[topics == topic].shape, p=rates / rates.sum())
    cells = np.repeat(np.arange(texts, dtype=np.int32), words.shape[1]), words.ravel()
    return coo_array((np.ones(words.size, np.float32), cells), (texts, vocabulary)).tocsr(), topics
