"""Replays the Dockerfile in a clean folder, with no Docker engine, and uses the result. Needs root, to change user.

A new virtual environment of the system's Python stands in for the base image. The image's own paths move into the
folder, and its port to a free one on loopback. Everything else runs as written.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tests.hosting.servers import CHECKOUT, free_port, new_session, until
from tests.hosting.visitor import Visitor


class Image:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.directory = folder
        self.environment = {"PATH": f"{folder}/base/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.user: dict[str, Any] = {}
        self.commands: dict[str, list[str]] = {}

    def build(self) -> None:
        for instruction, rest in self._steps():
            print(instruction, rest, flush=True)
            match instruction:
                case "FROM":
                    subprocess.run(["/usr/bin/python3", "-m", "venv", self.folder / "base"], check=True)
                case "ENV":
                    self.environment |= dict(word.split("=", 1) for word in shlex.split(rest))
                case "WORKDIR":
                    self.directory = Path(rest)
                    self.directory.mkdir(parents=True, exist_ok=True)
                case "COPY":
                    self._copy(*rest.split())
                case "RUN":
                    assert self.start(["sh", "-c", rest]).wait() == 0
                case "USER":
                    user, group = map(int, rest.split(":"))
                    self.user = {"user": user, "group": group, "extra_groups": []}
                case "CMD" | "HEALTHCHECK":
                    self.commands[instruction] = json.loads(rest[rest.index("[") :])
                case _:
                    assert instruction in ("VOLUME", "EXPOSE"), f"{instruction} is not replayed"

    def start(self, command: list[str], **options: Any) -> subprocess.Popen[str]:
        outer = {} if self.user else dict(os.environ)  # for pip's settings
        environment = outer | self.environment
        return subprocess.Popen(command, cwd=self.directory, env=environment, text=True, **self.user, **options)

    def output(self, *command: str) -> str:
        process = self.start(list(command), stdout=subprocess.PIPE)
        printed = process.communicate()[0]
        assert process.returncode == 0, command
        return printed.strip()

    def _steps(self) -> Iterator[list[str]]:
        text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", "")
        text = re.sub(r"(?<=[ =])/(?=opt/somviz|data)", f"{self.folder}/", text)
        text = text.replace("0.0.0.0", "127.0.0.1").replace(":8050", f":{self.port}")
        return (line.split(" ", 1) for line in text.splitlines() if line and not line.startswith("#"))

    def _copy(self, *names: str) -> None:
        *sources, target = names
        for source in sources:
            assert f"!{source}" in (CHECKOUT / ".dockerignore").read_text().split(), f".dockerignore hides {source}"
            if (CHECKOUT / source).is_dir():
                shutil.copytree(
                    CHECKOUT / source, self.directory / target, ignore=shutil.ignore_patterns("__pycache__")
                )
            else:
                shutil.copy(CHECKOUT / source, self.directory / target)


def use(image: Image) -> None:
    kernels, log = Path(image.environment["NUMBA_CACHE_DIR"]), image.folder / "log"
    compiled = set(kernels.rglob("*.nbc"))
    assert image.output("id", "-u") != "0"
    writable = image.output("find", str(image.folder), "-writable", "!", "-type", "l", "-prune").split()
    assert sorted(writable) == [image.environment["SOMVIZ_DATA"], str(kernels)], writable

    with log.open("w") as file:
        server = image.start(image.commands["CMD"], stderr=file)
    try:
        until(lambda: image.start(image.commands["HEALTHCHECK"], stderr=subprocess.DEVNULL).wait() == 0, 120)
        assert "somviz key" in log.read_text()
        link = image.output("somviz", "key")
        owner = Visitor(new_session(), link, f"http://127.0.0.1:{image.port}/")
        rows = np.random.default_rng(0).normal(size=(200, 5))
        table = "a,b,c,d,e,label\n" + "".join(f"{','.join(map(str, row))},{'ab'[int(row[0] > 0)]}\n" for row in rows)
        study = owner.upload("points.csv", table.encode())
        owner.visit(study=study, page="data").click("run")
        until(lambda: "status running" not in (owner.status(), owner.shown["status"]["className"]), 120)
        assert owner.status() == "Finished", owner.status()
        assert "data:image/svg+xml" in owner.visit(study=study, page="maps").text()
    finally:
        server.terminate()
        server.wait(60)
        print(log.read_text())
    assert not re.search("Traceback|ERROR|" + re.escape(link.partition("#")[2]), log.read_text())
    assert image.start(image.commands["HEALTHCHECK"], stderr=subprocess.DEVNULL).wait() != 0
    late = sorted(path.name for path in set(kernels.rglob("*.nbc")) - compiled)
    assert compiled and not late, f"Compiled at run time, so missing from the warm-up: {late}"  # noqa: PT018


if __name__ == "__main__":
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="somviz-image-") as scratch:
        Path(scratch).chmod(0o755)
        built = Image(Path(scratch))
        built.build()
        use(built)
    print("The Dockerfile's steps give a server that works as a non-root user on a read-only install.")
