"""`show()` in a real JupyterLab. That is at localhost and the frame at 127.0.0.1, so the frame gets no cookie."""

import json
import re

import pytest
import requests
from playwright.sync_api import expect

import somviz
from tests.hosting.servers import Server, new_session, until

LAB = (
    "-m jupyterlab --no-browser --allow-root --ip 127.0.0.1 --port {port} --IdentityProvider.token=token "
    "--LabApp.news_url= --LabApp.extension_manager=readonly --ServerApp.port_retries=0 "
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
)
CELLS = (
    "import somviz\nstudy = somviz.open_study('trees')\nstudy",
    "study.show('maps', height=560)",
    "study.selections()",
)
# By hand, since nbformat takes seconds to import.
NOTEBOOK = {
    "nbformat": 4,
    "nbformat_minor": 4,
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    "cells": [
        {"cell_type": "code", "source": code, "metadata": {}, "outputs": [], "execution_count": None} for code in CELLS
    ],
}


class Lab(Server):
    health = "api"


@pytest.fixture
def lab(tmp_path, views):
    trees = somviz.analyze(*views, out=tmp_path / "trees", dims=(), sides=(4,))
    (tmp_path / "trees.ipynb").write_text(json.dumps(NOTEBOOK))
    own = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    server = Lab(tmp_path, LAB, own)
    server.command += ["--notebook-dir", tmp_path]
    with server:
        yield server, trees


def test_a_selection_made_in_the_cell_comes_back_and_the_saved_key_ends_with_the_kernel(browser, lab, tmp_path):
    server, trees = lab
    with browser.new_context(viewport={"width": 1400, "height": 1000}) as context, new_session() as session:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(f"http://localhost:{server.port}/lab/tree/trees.ipynb?token=token")
        page.add_style_tag(content=".Toastify { display: none }")  # an offer of news would cover the frame

        def run(cell):
            page.locator(".jp-Cell .cm-content").nth(cell).click()
            page.keyboard.press("Control+Enter")

        page.get_by_text(re.compile(r"Python 3.* \| Idle")).wait_for()
        run(0)
        page.get_by_text("A study of 240 objects and 3 descriptors").wait_for()
        expect(page.locator(".jp-OutputArea table td").first).to_have_text(re.compile("sharp|twin"))
        run(1)
        frame = page.frame_locator("iframe[title=somviz]")
        units, drawn = trees.units(), frame.locator("[data-map=sharp]").first
        (row, column), width = divmod(int(units["sharp@4"][0]), 4), drawn.bounding_box()["width"] / 4
        drawn.click(position={"x": (column + 0.5) * width, "y": (row + 0.5) * width})
        frame.get_by_role("textbox", name=re.compile("^Name of")).fill("mine")
        frame.get_by_role("button", name=re.compile("^Save as")).click()
        until(trees.selections)
        run(2)
        chosen = units["id"][units["sharp@4"] == units["sharp@4"][0]].tolist()
        expect(page.locator(".jp-OutputArea").last).to_contain_text(f"{{'mine': ['{chosen[0]}'")
        assert trees.selections() == {"mine": chosen}

        page.keyboard.press("ControlOrMeta+s")
        saved = until(lambda: re.search(r"http://127[\w.:/-]+/", (tmp_path / "trees.ipynb").read_text("utf-8")))[0]
        assert session.get(saved).ok
        session.params = {"token": "token"}
        (kernel,) = session.get(f"{server.root}api/kernels").json()
        session.delete(f"{server.root}api/kernels/{kernel['id']}").raise_for_status()

        def is_gone():
            try:
                session.get(saved)
            except requests.ConnectionError:
                return True

        until(is_gone)
