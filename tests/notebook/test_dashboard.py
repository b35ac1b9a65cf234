import gc
import socket
import webbrowser
from urllib.parse import urlsplit

import pytest
import requests

import somviz
from tests.hosting.servers import new_session


def test_outside_a_notebook_the_browser_gets_a_link_that_works_once_and_only_the_key_opens_anything(views, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    dashboard = somviz.analyze(*views, dims=(), sides=(4,)).show("maps")
    gc.collect()  # the study's temporary folder must outlast its result
    address = urlsplit(dashboard.url)
    with new_session() as session:
        assert (address.hostname, address.path in opened[0]) == ("127.0.0.1", False)
        assert session.get(opened[0]).url == f"{dashboard.url}?study=.&page=maps"
        assert session.get(opened[0]).status_code == 404
        assert len(session.get(f"{dashboard.url}download/units.csv?study=.").text.splitlines()) == 241
        for start in ("/", "/wrong/", address.path[:-2] + "/"):
            assert session.get(f"http://{address.netloc}{start}download/units.csv?study=.").status_code == 404
        assert not session.cookies
        key, folder = address.path.strip("/").encode(), dashboard._study.folder
        assert not any(key in path.read_bytes() for path in folder.rglob("*.json"))
        dashboard.close()
        with pytest.raises(requests.ConnectionError):
            session.get(dashboard.url)


def test_a_port_in_use_is_named(views):
    study = somviz.analyze(views[0]["sharp"], dims=(), sides=(4,))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(somviz.InputError, match=f"port {port}"):
            study.show(port=port)
