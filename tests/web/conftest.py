import pytest

from somviz.jobs.manager import JobManager
from somviz.web.app import create_server
from tests.hosting.visitor import Visitor


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SOMVIZ_KEY", raising=False)
        patch.setattr(JobManager, "keep_spare", lambda self: None)
        yield create_server(tmp_path_factory.mktemp("web") / "data")


@pytest.fixture(scope="session")
def key(server):
    with server.extensions["somviz"].users.editing() as users:
        return users.add_starting_key()


@pytest.fixture
def stranger(server):
    return server.test_client()


@pytest.fixture
def owner(server, key):
    client = server.test_client()
    client.get("/", query_string={"key": key})
    return client


@pytest.fixture
def users(server, key):
    """The server's file of members, as it was again after the test."""
    users = server.extensions["somviz"].users
    before = users.read()
    yield users
    with users.editing() as after:
        for name in before.__struct_fields__:
            setattr(after, name, getattr(before, name))


@pytest.fixture
def join(server, users):
    """Adds a member, and signs a browser in as them."""

    def join(name):
        with users.editing() as editing:
            key = editing.add_member(name)
        return Visitor(server.test_client(), key)

    return join


@pytest.fixture
def link_to(users):
    """The key of a new view-only link."""

    def link_to(study):
        with users.editing() as editing:
            return editing.add_link(study, "")

    return link_to
