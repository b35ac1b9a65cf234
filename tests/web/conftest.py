import pytest

from somviz.jobs.manager import JobManager
from somviz.web.app import create_server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SOMVIZ_KEY", raising=False)
        patch.setattr(JobManager, "keep_spare", lambda self: None)
        yield create_server(tmp_path_factory.mktemp("web") / "data")


@pytest.fixture(scope="session")
def key(server):
    with server.extensions["somviz"].roll.editing() as roll:
        return roll.add_starting_key()


@pytest.fixture
def stranger(server):
    return server.test_client()


@pytest.fixture
def owner(server, key):
    client = server.test_client()
    client.get("/", query_string={"key": key})
    return client
