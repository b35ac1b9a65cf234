import subprocess

import pytest

from tests.hosting.manual import example
from tests.hosting.servers import Server, until
from tests.hosting.studies import POINTS, run, start_long_job


@pytest.mark.usefixtures("kernels")
def test_the_documented_backup_restores_members_results_and_a_stopped_job_elsewhere(tmp_path, tmp_path_factory, visit):
    with Server(tmp_path) as old:
        member = visit(old, link := old.somviz("members", "add", "Keeper"))
        owners = visit(old).upload("points.csv", POINTS)
        run(member, finished := member.upload("points.csv", POINTS), dims="none")
        until(lambda: member.status() == "Finished")
        units = member.session.get(f"{old.root}download/units.csv?study={finished}").text
        stopped = start_long_job(member)

    new = Server(tmp_path_factory.mktemp("restored"))
    for server, command in ((old, "tar -czf"), (new, "mkdir")):
        subprocess.run(["sh", "-c", example(command)], cwd=tmp_path, env=server.environment, check=True)
    assert (new.data.stat().st_mode & 0o077, (new.data / ".somviz/jobs").exists()) == (0, False)

    with new:
        member = visit(new, link)
        assert [study in member.visit().text() for study in (finished, stopped, owners)] == [True, True, False]
        assert member.session.get(f"{new.root}download/units.csv?study={finished}").text == units
        assert len(units.splitlines()) == 41
        run(member, stopped, dims="none")
        until(lambda: member.status() == "Finished")
