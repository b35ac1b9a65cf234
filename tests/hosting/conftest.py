import io

import numpy as np
import pytest

from tests.hosting.servers import KEY, new_session, until
from tests.hosting.visitor import Visitor


@pytest.fixture
def visit():
    """A new visitor to a real server."""
    sessions = []

    def visit(server, key=KEY):
        sessions.append(new_session())
        return Visitor(sessions[-1], key, server.root)

    yield visit
    for session in sessions:
        session.close()


@pytest.fixture(scope="session")
def start_long_job():
    """Returns the study once its maps are saved. Its curves would go on for minutes."""
    content, rng = io.BytesIO(), np.random.default_rng(0)
    np.save(content, np.sin(rng.normal(size=(600, 4)) @ rng.normal(size=(4, 100))))

    def start(visitor):
        study = visitor.upload("waves.npy", content.getvalue())
        visitor.upload("labels.txt", b"ash\noak\n" * 300, study)
        visitor.visit(study=study, page="data")
        for name, value in {"sides": "4", "dims": "1-100", "hidden": "512"}.items():
            visitor.set({"setting": name}, "value", value)
        visitor.click("run")
        until(lambda: "d = " in visitor.status())
        return study

    return start
