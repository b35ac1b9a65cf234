import gc
import os
import shutil

import hypothesis
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from somviz.study.study import Study

_SLOW_FOLDERS = {"browser", "execution", "hosting", "jobs", "notebook"}

hypothesis.settings.register_profile(
    "busy machine", deadline=None, derandomize=True, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("busy machine")


def pytest_xdist_setupnodes():
    """Idle threads of BLAS and OpenMP spin, on the cores that the other workers need."""
    os.environ["OMP_NUM_THREADS"] = "1"


def pytest_collection_modifyitems(items):
    """Puts the slow files first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in _SLOW_FOLDERS)


def pytest_collection():
    gc.disable()


def pytest_collection_finish():
    """Spares the garbage collector the libraries' million objects, which it would go through again and again."""
    gc.freeze()
    gc.enable()


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    """Only a power cut would show the difference. The processes that tests start still wait."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture(scope="session")
def need():
    """Skips a test that this machine cannot run, with the reason. Under CI, fails it."""

    def need(found, reason):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
        return found

    return need


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """A Chromium profile on disk, since only that caches compiled scripts, which are half of a page's load."""
    options = {
        # The shell is Chromium without its windows, and what Playwright itself installs.
        "executable_path": shutil.which("chromium-headless-shell") or shutil.which("chromium"),
        "args": ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"],
        "viewport": {"width": 1280, "height": 900},
        "reduced_motion": "reduce",  # with no GPU, each frame is dear
    }
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(tmp_path_factory.mktemp("profile"), **options) as kept,
    ):
        yield kept


@pytest.fixture(scope="session")
def browser(profile):
    return profile.browser


@pytest.fixture(scope="session")
def views():
    """Three classes of 80 objects: `sharp` parts them, `twin` is `sharp` turned, and `noise` knows nothing."""
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(3), 80)
    sharp = rng.normal(size=(240, 5)) + 6 * np.eye(3, 5)[codes]
    twin = sharp @ np.linalg.qr(rng.normal(size=(5, 5)))[0]
    return {"sharp": sharp, "twin": twin, "noise": rng.normal(size=(240, 3))}, np.array(["ash", "elm", "oak"])[codes]


@pytest.fixture(scope="session")
def files(views, tmp_path_factory):
    """The same on disk, each in another form, by name."""
    (descriptors, labels), folder = views, tmp_path_factory.mktemp("files")
    pd.DataFrame(descriptors["sharp"], columns=list("abcde")).to_csv(folder / "sharp.csv", index=False)
    np.savetxt(folder / "twin.txt", descriptors["twin"])
    np.save(folder / "noise.npy", descriptors["noise"])
    (folder / "labels.txt").write_text("\n".join(labels) + "\n")
    return {name.split(".")[0]: folder / name for name in ("sharp.csv", "twin.txt", "noise.npy", "labels.txt")}


@pytest.fixture
def study_of(files, tmp_path):
    def make(*names):
        study = Study.create(tmp_path / "study", "Trees")
        for name in names:
            study.upload(files[name].name, [files[name].read_bytes()])
        study.read()
        return study

    return make
