"""A real server whose jobs work on a real cluster."""

import pytest

from somviz.fileutils import DRAFT
from tests.hosting.servers import SERVE, Server, until
from tests.hosting.studies import run, start_long_job
from tests.study.execution.clusters import real_cluster

pytestmark = pytest.mark.usefixtures("kernels")


def test_a_study_is_run_cancelled_and_resumed_on_a_cluster(tmp_path, visit):
    with (
        real_cluster(tmp_path, "--no-nanny", workers=1) as cluster,
        Server(tmp_path, f"{SERVE} --scheduler {cluster.address}") as server,
    ):
        study = start_long_job(owner := visit(server))
        assert cluster.client.who_has()
        owner.click("cancel")
        until(lambda: "The run was cancelled" in owner.status() and not server.jobs())
        until(lambda: not cluster.client.who_has() and not any(cluster.client.processing().values()))

        run(owner, study, dims="1", hidden="4")
        until(lambda: owner.status() == "Finished")
    assert list(server.data.rglob(f"{DRAFT}*")) == []
    assert "Traceback" not in server.log.read_text()
