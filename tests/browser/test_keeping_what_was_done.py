"""The mechanisms that all pages share: refresh, double presses, questions, drafts and the remembered view."""

import re
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

import somviz
from somviz.jobs.records import Records
from somviz.study.study import Study
from somviz.web.auth.users import PRIVATE, UserStore
from tests.browser.test_answers_in_the_page import saved, visit


@pytest.fixture(scope="module")
def trees(server, files):
    return somviz.analyze([files["sharp"], files["noise"]], files["labels"], out=server.data / "trees", dims=())


@contextmanager
def job_on(server, study):
    """A job that lives, and computes nothing."""
    with closing(Records(server.data / PRIVATE / "jobs")) as jobs:
        record = jobs.admit(server.data / study)
        with jobs.life(record.job):
            jobs.claim(record.job)
            yield
        jobs.forget(server.data / study)


def test_a_refresh_leaves_a_secret_the_typing_and_the_focus(user, trees):
    page = user.page
    with job_on(user.server, "trees"):
        page.reload()
        expect(page.locator(".badge")).to_contain_text("Running")
        (name := page.get_by_label("New member’s name")).fill("Ada")
        name.press("Enter")
        expect(page.locator("table.people")).to_contain_text("Ada")
        expect(page.locator("#member-link code")).to_be_in_viewport(ratio=1)
        link = page.locator("#member-link code").text_content()
        name.press_sequentially("Bo")
    expect(page.locator(".badge")).to_have_text("Finished")
    page.keyboard.type("b")
    expect(name).to_have_value("Bob")
    expect(page.locator("#member-link code")).to_have_text(link)


def test_an_answer_that_was_overtaken_does_not_count_as_shown(user, trees):
    expect(user.page.get_by_label("New member’s name")).to_be_visible()
    merged = user.page.evaluate(
        """() => [1, 2].map(() => {
            const children = { props: structuredClone(dash_component_api.getLayout("body").props) };
            delete children.props.id;
            const [changed] = (function* named({ props }) {
                if (props.id) yield props;
                for (const child of [props.children].flat(9)) if (child?.props) yield* named(child);
            })(children);
            changed.title = "changed";
            children.props = { children: [{ props: children.props }, { props: { id: "not-yet-shown" } }] };
            dash_clientside.somviz.keepInput(null, { body: { children } });
            return changed.title;
        })"""
    )
    assert merged == ["changed", "changed"]


def test_a_double_press_acts_once_and_a_refused_question_not_at_all(user, trees):
    page = visit(user, "trees&page=export")
    page.get_by_label("Who the link is for").fill("Reviewer")
    for _ in range(2):
        page.keyboard.press("Enter")
    expect(page.locator("#links")).to_contain_text("Reviewer")
    page.get_by_role("button", name="Make a view-only link").dblclick()
    expect(page.locator("#links")).to_contain_text("Anyone")

    user.agrees = False
    user.go("Studies")
    for button in ("Delete", "Sign out"):
        page.get_by_role("button", name=button).click()
    page.reload()
    expect(page.locator("table.studies")).to_contain_text("trees")
    assert "“trees”" in user.questions[0]
    assert [key.label for key in UserStore(user.server.data).read().links_to("trees").values()] == ["Reviewer", ""]


def test_a_draft_is_shown_hidden_from_viewers_and_discarded(user, trees, open_browser):
    with UserStore(user.server.data).editing() as users:
        key = users.add_link("trees", "")
    page = visit(user, "trees&page=data")
    page.get_by_role("textbox", name="Seed").fill("7")
    page.keyboard.press("Tab")
    expect(page.locator("#status")).to_contain_text("Seed 0 → 7")
    page.locator(".file summary", has_text="noise.npy").click()
    page.locator(".file[open]").get_by_role("button", name="Remove this file").click()
    expect(page.locator("#status")).to_contain_text("removed noise.npy")

    viewer = open_browser(user.server, f"{user.server.root}open#{key}")
    expect(viewer.page.locator(".answer p")).to_have_text([answer.text for answer in trees.answers()])
    viewer.go("Data")
    expect(viewer.page.locator("table.files")).to_contain_text("noise.npy")
    expect(viewer.page.locator("#status:visible, #body :is(input, button)")).to_have_count(0)

    page.get_by_role("button", name="Discard").click()
    expect(page.locator(".file")).to_have_count(3)
    expect(page.get_by_role("textbox", name="Seed")).to_have_value("0")
    expect(page.locator("#status")).to_be_hidden()
    assert not Study(user.server.data / "trees").manifest().has_changes

    with UserStore(user.server.data).editing() as users:
        users.forget_study("trees")
    viewer.page.goto(f"{user.server.root}download/ranking.csv?study=trees")
    expect(viewer.page.get_by_role("alert")).to_contain_text("Your access has ended")


def test_each_tab_returns_to_its_view_and_a_table_to_its_sort(user, trees):
    page = visit(user, "trees&page=maps&class=oak&side=16")
    user.go("Entropy")
    expect(page.get_by_role("radio", name="16×16")).to_be_checked()
    grid = page.locator("#convolved-table")
    for order in ("ascending", "descending"):
        grid.get_by_role("columnheader", name="Class").click()
        expect(grid.get_by_role("columnheader", name="Class")).to_have_attribute("aria-sort", order)
    page.keyboard.press("Tab")
    expect(grid.locator(":focus")).to_have_count(0)
    user.go("Maps")
    expect(page.get_by_role("radio", name="oak")).to_be_checked()
    page.go_back()
    expect(grid.locator("[row-index='0'] [col-id=name]")).to_have_text("oak")
    visit(user, "trees&page=maps&class=★ gone")
    expect(page.locator(".callout.warning")).to_contain_text("no class “★ gone”")


def test_a_search_keeps_ticks_takes_a_typed_id_and_takes_marks_back(user, trees):
    page = visit(user, "trees&page=search")
    first = page.locator(".tick b").first.text_content()
    page.locator(".tick").first.click()
    page.get_by_role("button", name="Show others").click()
    expect(page).to_have_url(re.compile("turn="))
    user.settle()
    expect(page.locator(".tick[data-checked] b")).to_have_text(first)
    page.get_by_label("Id of an example").fill("200")
    page.get_by_role("button", name="Find similar").click()
    expect(page.locator("#relevant > .objects b")).to_have_text([first, "200"])
    user.go("Export")
    user.go("Search")
    page.get_by_label(f"Take back the mark on {first}", exact=True).click()
    expect(page.locator("#relevant > .objects b")).to_have_text(["200"])


def test_drops_go_where_they_belong_and_a_deleted_study_leaves_its_tab(user, trees, files, tmp_path):
    page = visit(user, "trees&page=export")
    whole = saved(page, page.get_by_role("link", name="The whole study"))
    for name, content in {"a.zip": whole, "b.zip": whole, "cut.zip": whole[:-99]}.items():
        (tmp_path / name).write_bytes(content)
    user.go("Entropy")
    user.drop(files["twin"])
    expect(page.get_by_role("alert")).to_contain_text("Drop them on Data")
    user.go("Studies")
    user.drop(files["twin"], *sorted(tmp_path.glob("*.zip")))
    expect(page.get_by_text("cut.zip is cut off")).to_be_visible()
    expect(page.locator("table.studies .badge")).to_have_count(4)
    expect(page.locator("table.studies .badge.done")).to_have_count(3)
    assert "400" in user.faults.pop()

    other = user.open(user.server.root + page.locator("table.studies a").first.get_attribute("href"))
    expect(other.locator("#body .card").first).to_be_visible()
    page.get_by_role("button", name="Delete").first.click()
    expect(page.locator("table.studies .badge")).to_have_count(3)
    other.evaluate("dispatchEvent(new Event('focus'))")
    expect(other.get_by_text("no such study")).to_be_visible()
