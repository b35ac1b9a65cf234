import re

import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def long_job(tmp_path_factory):
    """Files whose curves, with a wide autoencoder, take long enough to act during them."""
    folder, rng = tmp_path_factory.mktemp("long"), np.random.default_rng(0)
    for name in "abc":
        np.save(folder / f"{name}.npy", np.sin(rng.normal(size=(1000, 4)) @ rng.normal(size=(4, 100))))
    (folder / "labels.txt").write_text("ash\noak\n" * 500)
    return sorted(folder.iterdir())


def test_maps_come_first_and_a_job_survives_a_reload_until_cancelled(user, long_job):
    page = user.page
    user.choose_files(*long_job)
    user.run(**{"Map sides": "4", "Dimensions d": "1-30", "Autoencoder width": "512"})
    expect(page.locator(".tiles").first.locator("img")).to_have_count(3, timeout=120_000)
    page.reload()
    expect(page.locator("#status-text")).to_contain_text("d = ")
    user.go("Dimensions")
    expect(page.locator("#curves-figure .point").first).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status-text")).to_contain_text("cancelled")
    page.locator("#resume").click()
    expect(page.locator("#status-text")).to_contain_text("d = ")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status-text")).to_contain_text("cancelled")


def starts_a_job(request):
    """Not the page's later questions about a job, which carry its `cacheKey`."""
    return "cacheKey" not in request.url and '"changedPropIds":["launch.data"]' in (request.post_data or "")


def test_both_examples_finish_though_the_tab_is_closed(user, server):
    for example in ("Handwritten digits", "Simplex"):
        user.go("Studies")
        with user.page.expect_response(lambda response: starts_a_job(response.request)):
            user.page.get_by_role("button", name=example).click()
    user.page.close()
    page = user.open(server.root)
    for contents in ("1,797 objects, 5 descriptors, 10 classes", "1,100 objects, 1 descriptor, 11 classes"):
        expect(page.locator("tr", has_text=contents).locator(".badge")).to_have_text("Finished", timeout=120_000)


def test_a_failure_shows_its_cause_and_keeps_the_upload(user, files, server):
    page = user.page
    user.choose_files(files["sharp"])
    expect(page.locator("#run")).to_be_enabled()
    folder = server.data / re.search(r"study=(\w+)", page.url)[1]
    (values,) = folder.glob("study.parts/descriptor-*/values.npy")

    def damage(route):  # only now, or the run would be refused before it had a job
        if starts_a_job(route.request):
            values.write_bytes(b"")
        route.continue_()

    page.route("**/_dash-update-component*", damage)
    user.run()
    expect(page.locator("#status-text")).to_contain_text(
        re.compile(r"The run failed.*values\.npy is damaged"), timeout=120_000
    )
    assert [path.read_bytes() for path in folder.glob("study.files/*")] == [files["sharp"].read_bytes()]
