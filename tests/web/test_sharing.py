import json
import re

import pytest
from flask import g
from plotly.io.json import to_json_plotly

from somviz.web import access
from somviz.web.members import LINKS_PER_STUDY
from somviz.web.pages.sharing import sharing_card
from tests.hosting.studies import POINTS
from tests.hosting.visitor import Visitor


@pytest.fixture
def card(server, roll):
    """As it is drawn for this member."""

    def card(name, study):
        with server.test_request_context():
            g.caller = access.Caller(roll.read(), roll.read().member_called(name))
            return json.loads(to_json_plotly(sharing_card(study)))

    return card


def at_card(visitor, study, card):
    visitor.visit(study=study, page="summary")._apply({"response": {"body": {"children": card}}})
    return visitor


def sees(visitor, study):
    return visitor.session.get(f"/download/study.zip?study={study}").status_code == 200


def test_the_holder_makes_two_links_and_revokes_one(server, roll, join, card):
    study = (ada := join("Ada")).upload("a.csv", POINTS)
    at_card(ada, study, card("Ada", study))
    viewers = []
    for label in ("<i>Reviewer</i>", ""):
        ada.set("link-label", "value", label)
        ada.click("add-link")
        viewers.append(Visitor(server.test_client(), re.search(r"open#[\w-]+", ada.text("new-link"))[0]))
    assert [sees(viewer, study) for viewer in viewers] == [True, True]
    assert "<i>Reviewer</i>" in ada.text("links")

    ada.click({"revoke": next(iter(roll.read().links_to(study)))})
    assert [sees(viewer, study) for viewer in viewers] == [False, True]
    assert "Reviewer" not in ada.text("links")


def test_a_study_has_only_so_many_links(roll, join, card):
    study = (ada := join("Ada")).upload("a.csv", POINTS)
    with roll.editing() as editing:
        for _ in range(LINKS_PER_STUDY):
            editing.add_link(study, "")
    at_card(ada, study, card("Ada", study)).click("add-link")
    assert ("Revoke one first" in ada.notices[0], len(roll.read().links_to(study))) == (True, LINKS_PER_STUDY)


def test_the_holder_shares_with_a_member_who_cannot_pass_it_on(roll, join, card):
    ada, bo = join("Ada"), join("Bo")
    study, control = ada.upload("a.csv", POINTS), {"share": roll.read().member_called("Bo")}
    at_card(ada, study, card("Ada", study)).set(control, "value", "change")
    assert (sees(bo, study), card("Bo", study)) == (True, None)
    at_card(bo, study, card("Ada", study)).click("add-link")
    assert ("can share or delete it" in bo.notices[0], roll.read().links_to(study)) == (True, {})
    ada.set(control, "value", "none")
    assert not sees(bo, study)
