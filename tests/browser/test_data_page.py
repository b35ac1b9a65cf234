import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from somviz.readers.limits import UPLOAD_BYTES


@pytest.fixture
def write(tmp_path):
    def write(name, table, **options):
        table.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return write


def test_files_that_do_not_line_up_are_refused_until_one_is_removed(user, files, views, write):
    page = user.page
    user.drop(files["sharp"], write("short.csv", pd.DataFrame(views[0]["twin"][:239]).add_prefix("x")))
    problem = page.get_by_role("alert").first
    for fact in ("short.csv", "240", "239"):
        expect(problem).to_contain_text(fact)
    expect(page.locator("#run")).to_be_disabled()
    short = page.locator(".file", has_text="short.csv").last
    short.evaluate("details => details.open = true")
    short.get_by_role("button", name="Remove this file").click()
    expect(page.get_by_text("240 objects, no labels")).to_be_visible()


def test_a_guess_can_be_corrected_and_the_correction_undone(user, views, write):
    page = user.page
    table = pd.DataFrame(views[0]["sharp"]).assign(code=np.resize([3, 1, 2, 2], 240))
    user.drop(write("bare.csv", table, header=False))
    expect(page.get_by_text("240 objects, no labels")).to_be_visible()
    page.locator(".file summary").click()
    expect(page.locator(".preview th small").last).to_have_text("feature")
    user.pick("Label columns", "column 6")
    expect(page.get_by_text("240 objects, 3 classes")).to_be_visible()
    page.reload()
    expect(page.locator(".preview th small").last).to_have_text("label")
    page.get_by_role("button", name="Undo my corrections").click()
    expect(page.get_by_text("240 objects, no labels")).to_be_visible()


def test_descriptors_are_renamed_rescaled_removed_and_added(user, files, views, write):
    page = user.page
    user.drop(write("lopsided.csv", pd.DataFrame(views[0]["noise"] * [1, 1, 500]).add_prefix("x")), files["twin"])
    user.pick("Scaling of lopsided", "Unscaled")
    expect(page.locator(".warnings").first).to_contain_text("“x2” holds 100%")
    page.get_by_role("textbox", name="Name of twin").fill("lopsided")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Another descriptor is called")).to_be_visible()
    page.get_by_role("textbox", name="Name of twin").fill("Turned")
    user.run()
    user.wait_until_finished()
    user.go("Maps")
    expect(page.locator(".tiles").first.locator("h3")).to_have_text(["lopsided", "Turned"])
    user.go("Data")
    page.get_by_role("button", name="Remove", exact=True).first.click()
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    user.drop(files["sharp"])
    expect(page.locator(".file")).to_have_count(3)
    user.go("Maps")
    expect(page.locator(".tiles").first.locator("h3")).to_have_text(["lopsided", "Turned"])  # until the next run
    page.locator("#resume").click()
    expect(page.locator(".tiles").first.locator("h3")).to_have_text(["Turned", "sharp"], timeout=120_000)


def test_a_bad_setting_is_named_and_starts_nothing(user, files):
    user.drop(files["sharp"])
    user.page.get_by_role("textbox", name="Map sides").fill("4, 4000")
    user.page.locator("#run").click()
    expect(user.page.locator("#settings-error")).to_contain_text("2 to 512")
    expect(user.page.locator("h1")).to_have_text("Data")


def test_the_same_file_can_be_chosen_again(user, files):
    page = user.page
    user.choose_files(files["sharp"])
    page.locator(".file summary").click()
    page.get_by_role("button", name="Remove this file").click()
    expect(page.locator(".file")).to_have_count(0)
    for _ in range(2):
        with page.expect_response(lambda response: response.request.method == "POST" and "upload" in response.url):
            user.choose_files(files["sharp"])
        expect(page.locator(".file")).to_have_count(1)


def test_a_file_past_the_limit_is_refused_before_it_is_sent(user, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(UPLOAD_BYTES + 1)
    before = set(user.server.data.iterdir())
    user.choose_files(tmp_path / "huge.csv")
    expect(user.page.get_by_role("alert")).to_contain_text("huge.csv")
    expect(user.page.get_by_role("alert")).to_contain_text("GB")
    assert set(user.server.data.iterdir()) == before
    assert "413" in user.faults.pop()


def test_one_click_reverses_each_decision(user, write):
    rng, page = np.random.default_rng(0), user.page
    table = pd.DataFrame(rng.normal(size=(120, 3)), columns=["CD3", "CD4", "CD8"])
    table = table.assign(smoker=rng.choice(["no", "yes"], 120), patient=np.arange(120) // 6 + 1)
    table = table.assign(target=rng.integers(20, 80, 120), code=rng.integers(1, 4, 120))
    user.drop(write("train.csv", table[:60]), write("test.csv", table[60:]))
    expect(page.get_by_text("120 objects, target as a quantity")).to_be_visible()
    page.get_by_role("button", name="Score as classes").click()
    expect(page.get_by_text(f"120 objects, {table.target.nunique()} classes")).to_be_visible()
    page.get_by_role("button", name="Use as features").click()
    expect(page.locator("table.descriptors").get_by_role("cell", name="6", exact=True)).to_be_visible()
    page.get_by_role("textbox", name="Label columns").locator("..").click(position={"x": 2, "y": 2})
    page.get_by_role("option", name="code", exact=True).click()
    expect(page.get_by_text("120 objects, 3 classes")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Let them vote").click()
    expect(page.get_by_role("button", name="Let them vote")).to_have_count(0)
    page.get_by_role("button", name="Do not stack").click()
    expect(page.get_by_role("alert").first).to_be_visible()
    page.get_by_role("button", name="Stack", exact=True).click()
    expect(page.get_by_text("120 objects, 3 classes")).to_be_visible()

    user.drop(write("test.csv", table[60:100]))
    page.get_by_role("button", name="Replace the earlier").click()
    expect(page.get_by_text("100 objects, 3 classes")).to_be_visible()
