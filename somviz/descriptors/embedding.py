"""A pretrained image embedding, as a yardstick for the classic descriptors. It needs the `embedding` extra."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from somviz.descriptors.decoding import as_image, decode
from somviz.model import InputError, Scaling

if TYPE_CHECKING:
    from somviz.compute.parallel import Progress

MODEL = "facebook/dinov2-small"
DIMENSIONS = 384
SCALING: Scaling = "unit"
HOW_TO_INSTALL = 'To add a pretrained embedding (DINOv2), run pip install ".[embedding]" in a clone of somviz.'

BATCH = 4
# The model's published preparation: the short side becomes 256, and the middle 224×224 is normalised as for ImageNet.
SHORT_SIDE, CROP = 256, 224
MEAN, SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
DECODED_PIXELS = 512 * 512


def available() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def embed(pictures: Iterable[bytes], count: int, progress: "Progress") -> NDArray[np.float32]:
    """A row for each picture: the model's class token. An unreadable picture raises InputError."""
    if not available():
        raise InputError(HOW_TO_INSTALL)
    from somviz.compute.parallel import all_cores, chunks, quiet, stage, thread_count
    from somviz.descriptors.batches import map_pictures

    progress(0)
    _model()
    crops = map_pictures(_crop, pictures, count, quiet)
    rows, done = [np.empty((0, DIMENSIONS), np.float32)], 0
    with _one_torch_thread(), all_cores() as cores:
        while turn := list(islice(crops, 4 * BATCH * thread_count())):
            start, stop = (min(place / max(count, 1), 1) for place in (done, done + len(turn)))
            rows += cores.map(_forward, [turn[part] for part in chunks(len(turn), BATCH)], stage(progress, start, stop))
            done += len(turn)
    progress(1)
    return np.concatenate(rows)


def _crop(data: bytes) -> NDArray[np.uint8]:
    image = as_image(decode(data, DECODED_PIXELS))
    (width, height), side = image.size, min(image.size) * CROP / SHORT_SIDE
    box = ((width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2)
    return np.asarray(image.resize((CROP, CROP), Image.Resampling.BICUBIC, box))


def _forward(crops: list[NDArray[np.uint8]]) -> NDArray[np.float32]:
    import torch

    pixels = (np.array(crops, np.float32) / 255 - MEAN) / SPREAD
    with torch.inference_mode():
        tokens = _model()(pixel_values=torch.from_numpy(pixels).permute(0, 3, 1, 2)).pooler_output
    return tokens.numpy().copy()  # a view would keep the tokens of all the patches alive


@cache
def _model() -> Any:
    from transformers import Dinov2Model

    try:
        return Dinov2Model.from_pretrained(MODEL, use_safetensors=True).eval()
    except OSError as error:
        raise InputError(
            f"The model {MODEL} could not be loaded. Its first use downloads 88 MB from Hugging Face: "
            "check the connection, and try again."
        ) from error


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """Each core takes whole batches, so that the result does not depend on their number."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
