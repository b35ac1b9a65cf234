import pytest

from somviz.study.warmup import warm_up
from tests.hosting.servers import KEY, new_session
from tests.hosting.visitor import Visitor


@pytest.fixture(scope="session")
def kernels():
    """Compiled here, once, so that every wait for a job can be short."""
    warm_up(lambda share: None)


@pytest.fixture
def visit():
    """A new visitor to a real server."""
    sessions = []

    def visit(server, key=KEY):
        sessions.append(new_session())
        sessions[-1].verify = getattr(server, "certificate", True)
        return Visitor(sessions[-1], key, server.root)

    yield visit
    for session in sessions:
        session.close()
