"""Studies to give a real server."""

import io

import numpy as np

from tests.hosting.servers import until
from tests.hosting.visitor import Visitor

POINTS = "".join(f"{index * 7 % 13}.5,{index * 5 % 11}.25\n" for index in range(40)).encode()


def waves(objects: int, columns: int, seed: int = 0) -> bytes:
    """An .npy file of points on a curved surface of four dimensions."""
    content, rng = io.BytesIO(), np.random.default_rng(seed)
    np.save(content, np.sin(rng.normal(size=(objects, 4)) @ rng.normal(size=(4, columns))))
    return content.getvalue()


def run(visitor: Visitor, study: str, **settings: str) -> None:
    visitor.visit(study=study, page="data")
    for name, value in settings.items():
        visitor.set({"setting": name}, "value", value)
    visitor.click("run")


def queue_long_job(visitor: Visitor, objects: int = 600) -> str:
    """Returns the study. Its curves would go on for minutes."""
    study = visitor.upload("waves.npy", waves(objects, 100))
    visitor.upload("labels.txt", b"ash\noak\n" * (objects // 2), study)
    run(visitor, study, sides="4", dims="1-100", hidden="512")
    return study


def start_long_job(visitor: Visitor, objects: int = 600) -> str:
    """Returns the study once its maps are saved."""
    study = queue_long_job(visitor, objects)
    until(lambda: "d = " in visitor.status())
    return study
