import re

from somviz.web.auth.users import LINKS_PER_STUDY
from tests.hosting.studies import POINTS
from tests.hosting.visitor import Visitor


def read_study(creator):
    creator.visit(study=(study := creator.upload("a.csv", POINTS)), page="data")
    return study


def sees(visitor, study):
    return visitor.session.get(f"/download/study.zip?study={study}").status_code == 200


def test_the_creator_makes_two_links_and_revokes_one(server, users, join):
    study = read_study(ada := join("Ada"))
    ada.visit(study=study, page="export")
    viewers = []
    for label in ("<i>Reviewer</i>", ""):
        ada.set("link-label", "value", label)
        ada.click("add-link")
        viewers.append(Visitor(server.test_client(), re.search(r"open#[\w-]+", ada.text("new-link"))[0]))
    assert [sees(viewer, study) for viewer in viewers] == [True, True]
    assert "<i>Reviewer</i>" in ada.text("links")

    ada.click({"revoke": next(iter(users.read().links_to(study)))})
    assert [sees(viewer, study) for viewer in viewers] == [False, True]
    assert "Reviewer" not in ada.text("links")


def test_a_study_has_only_so_many_links(users, join):
    study = read_study(ada := join("Ada"))
    with users.editing() as editing:
        for _ in range(LINKS_PER_STUDY):
            editing.add_link(study, "")
    ada.visit(study=study, page="export").click("add-link")
    assert ("Revoke one first" in ada.notices[0], len(users.read().links_to(study))) == (True, LINKS_PER_STUDY)


def test_the_creator_shares_with_a_member_who_cannot_pass_it_on(users, join):
    ada, bo = join("Ada"), join("Bo")
    study, control = read_study(ada), {"share": users.read().member_called("Bo")}
    ada.visit(study=study, page="export").set(control, "value", "change")
    assert (sees(bo, study), "add-link" in bo.visit(study=study, page="export").shown) == (True, False)
    bo.shown["add-link"] = {"id": "add-link"}
    bo.click("add-link")
    assert ("can share or delete it" in bo.notices[0], users.read().links_to(study)) == (True, {})
    ada.set(control, "value", "none")
    assert not sees(bo, study)
