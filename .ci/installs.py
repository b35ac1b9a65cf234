"""Proves the README's one command outside the checkout: by uvx, from a git URL, a folder and a built wheel."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import psutil
from uv import find_uv_bin

from tests.hosting.servers import CHECKOUT, new_session, until
from tests.hosting.visitor import Visitor

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("SOMVIZ_", "PYTHONPATH"))}


def uvx(source: object, *arguments: str) -> list[str]:
    pins = "--constraints", str(CHECKOUT / "requirements.txt"), "--python", sys.executable
    return [find_uv_bin(), "tool", "run", "--quiet", *pins, "--from", str(source), "somviz", *arguments]


def serve(source: object, folder: Path, *files: str) -> None:
    """Checks the page and its assets and, given files, that their study runs to its answers with no click."""
    command = uvx(source, "serve", *files, "--port", "0", "--data", "studies", "--no-browser")
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = re.findall(r"http\S+", server.stdout.readline())[0]
            root, view = link.partition("?")[0], parse_qs(urlsplit(link).query)
            owner = Visitor(new_session(), view["key"][0], root)
            for asset in filter(Path.is_file, (CHECKOUT / "assets").rglob("*")):
                served = owner.session.get(root + asset.relative_to(CHECKOUT).as_posix())
                assert served.content == asset.read_bytes(), asset
            if files:
                owner.visit(study=view["study"][0], page=view["page"][0])
                until(lambda: (owner.status(), "running" not in owner.shown["status"]["className"])[1], 600)
                assert owner.status() == "Finished", owner.status()
                ranking = owner.session.get(f"{root}download/ranking.csv?study={view['study'][0]}").text
                assert re.search(r"^sharp,.*,leader\b", ranking, re.MULTILINE), ranking
        finally:
            started = [parent := psutil.Process(server.pid), *parent.children(recursive=True)]
            for process in started:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
    print(f"By uvx from {source}: the page and its assets work{', and a study runs' if files else ''}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="somviz-installs-", ignore_cleanup_errors=True) as name:
        scratch, rng, codes = Path(name), np.random.default_rng(0), np.arange(200) % 2
        np.save(scratch / "sharp.npy", rng.normal(size=(200, 3)) + 5 * codes[:, None])
        np.savetxt(scratch / "noise.csv", rng.normal(size=(200, 3)), delimiter=",")
        np.savetxt(scratch / "labels.txt", np.array(["ash", "oak"])[codes], fmt="%s")
        serve(f"git+{CHECKOUT.as_uri()}", scratch, "sharp.npy", "noise.csv", "--labels", "labels.txt")
        serve(CHECKOUT, scratch)
        subprocess.run([find_uv_bin(), "build", "--quiet", "--out-dir", scratch, CHECKOUT], check=True)
        serve(next(scratch.glob("*.whl")), scratch)
