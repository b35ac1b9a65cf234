import re

import pytest
from flask import g

from somviz.cli import main
from somviz.jobs.records import Allowance
from somviz.model import InputError
from somviz.web.auth import permissions
from somviz.web.auth.users import OWNER, UserStore
from tests.hosting.visitor import Visitor

POINTS = b"1,2\n3,5\n4,4\n"


def is_in(visitor):
    return visitor.session.get("/_dash-layout").status_code == 200


def sees(visitor):
    return set(re.findall(r"\?study=(\w+)", visitor.visit().text()))


def link_shown(visitor, where):
    return re.search(r"http://localhost/open#[\w-]+", visitor.text(where))[0]


def test_the_owner_adds_renews_and_removes_a_member_on_the_page(server, key, users):
    owner = Visitor(server.test_client(), key).visit()
    owner.set("member-name", "value", "  Ada   <b>L</b> ")
    owner.click("add-member")
    ada = Visitor(server.test_client(), link_shown(owner, "member-link"))
    study, member = ada.upload("a.csv", POINTS), users.read().member_called("ada <B>L</b>")
    assert "Signed in as Ada <b>L</b>" in ada.visit().text()
    assert "add-member" not in ada.shown

    owner.click({"renew": member})
    assert not is_in(ada)
    ada = Visitor(server.test_client(), link_shown(owner, "member-link"))
    assert sees(ada) == {study}

    with users.editing() as editing:
        kept_link = editing.add_link(study, "")
    viewer = Visitor(server.test_client(), kept_link)
    owner.click({"dismiss": member})
    assert (is_in(ada), is_in(viewer)) == (False, False)
    assert (study in sees(owner), users.read().creator_of(study)) == (True, OWNER)


@pytest.mark.parametrize("name", ["", "  ", "x" * 61, "ADA", "Owner", "the owner", "a\x1b[2J"])
def test_a_name_that_is_empty_long_taken_or_unprintable_is_refused(users, join, name):
    join("Ada")
    with pytest.raises(InputError, match="name"), users.editing() as editing:
        editing.add_member(name)
    assert list(users.read().names.values()) == ["Ada"]


def test_members_see_their_own_studies_and_what_is_shared_with_them(users, join):
    ada, bo = join("Ada"), join("Bo")
    hers, his = ada.upload("a.csv", POINTS), bo.upload("b.csv", POINTS)

    def share(how):
        with users.editing() as editing:
            editing.share(hers, editing.member_called("Bo"), how)
        return hers in sees(bo), bo.session.post(f"/upload?study={hers}", data=POINTS).status_code

    assert [share(how) for how in ("view", None, "change")] == [(True, 403), (False, 404), (True, 200)]
    assert (sees(ada), sees(bo)) == ({hers}, {hers, his})
    assert [text for text in bo.shown if "delete" in text] == [f'{{"delete":"{his}"}}']


def test_one_who_may_change_a_study_cannot_share_or_delete_it(server, users, join):
    study = join("Ada").upload("a.csv", POINTS)
    join("Bo")
    with users.editing() as editing:
        editing.share(study, bo := editing.member_called("Bo"), "change")
    with server.test_request_context():
        g.caller = permissions.Caller(users.read(), bo)
        assert permissions.may_change(study)
        with pytest.raises(permissions.Forbidden):
            permissions.delete_study(study)
        with pytest.raises(permissions.Forbidden), permissions.editing_shares(study):
            pass


def test_a_study_taken_to_look_at_cannot_be_edited(server, users, join):
    study = join("Ada").upload("a.csv", POINTS)
    with server.test_request_context():
        g.caller = permissions.Caller(users.read(), linked=frozenset([study]))
        assert permissions.view_study(study).read().unread
        with pytest.raises(permissions.Forbidden):
            permissions.view_study(study).upload("b.csv", [POINTS])


def test_links_add_to_a_browsers_rights_and_each_ends_at_once(server, users, join, link_to):
    ada, bo = join("Ada"), join("Bo")
    first, second, own = ada.upload("a.csv", POINTS), ada.upload("b.csv", POINTS), bo.upload("c.csv", POINTS)
    for study in (first, second):
        assert bo.session.post("/open", data={"key": link_to(study)}).location == f"./?study={study}&page=summary"
    assert bo.session.post("/open", data={"key": "a wrong key"}).status_code == 401
    assert sees(bo) == {first, second, own}
    with users.editing() as editing:
        (digest,) = editing.links_to(first)
        editing.revoke_link(second, digest)  # not that study's link to revoke
        assert editing.links_to(first)
        editing.revoke_link(first, digest)
    assert sees(bo) == {second, own}

    viewer = Visitor(server.test_client(), link_to(second))
    assert [viewer.session.open("/upload?size=9", method=way).status_code for way in ("GET", "POST")] == [403, 403]
    viewer.shown['{"example":"simplex"}'] = {"id": {"example": "simplex"}}
    viewer.click({"example": "simplex"})
    assert "view-only" in viewer.notices[0]
    ada.visit().click({"delete": second})
    assert not is_in(viewer)


def test_another_members_link_signs_nobody_out_unasked(users, join):
    ada = join("Ada")
    with users.editing() as editing:
        key = editing.add_member("Bo")
    assert "Switch to Bo" in ada.session.post("/open", data={"key": key}).text
    assert "Switch to Bo" in ada.session.get(f"/?key={key}&switch=").text
    assert "Signed in as Ada" in ada.visit().text()
    ada.session.post("/open", data={"key": key, "switch": ""})
    assert "Signed in as Bo" in ada.visit().text()
    ada.session.post("/leave")
    assert not is_in(ada)


def test_nothing_in_the_data_folder_opens_the_server(server, users, join, link_to):
    link_to(join("Ada").upload("a.csv", POINTS))
    names = re.findall(r"somviz-\w+", join("Bo").session.get("/?key=" + link_to("x")).headers["Set-Cookie"])
    for word in set(re.findall(r"[\w-]{12,}", users.path.read_text())):
        client = server.test_client()
        for name in (names[0], f"{names[0]}-links"):
            client.set_cookie(name, word)
        assert client.get("/", query_string={"key": word}).status_code == 401
        assert client.get("/_dash-layout").status_code == 401


def test_a_damaged_roll_lets_nobody_in_and_says_why(users, owner):
    saved = users.path.read_bytes()
    users.path.write_bytes(saved[:20])
    response = owner.get("/_dash-layout")
    users.path.write_bytes(saved)
    assert (response.status_code, "members.json in the data folder is damaged" in response.text) == (400, True)


@pytest.mark.parametrize("by_command", [False, True])
def test_a_removed_members_job_is_cancelled_and_no_other(server, users, key, join, by_command):
    workspace, ada = server.extensions["somviz"], join("Ada")
    member = users.read().member_called("Ada")
    folders = [workspace.directory.folder / ada.upload("a.csv", POINTS) for _ in range(2)]
    for folder, starter in zip(folders, (member, "owner"), strict=True):
        workspace.jobs.admit(folder, Allowance(starter))
    if by_command:
        main(["members", "remove", "Ada", "--data", str(workspace.directory.folder)])
    else:
        Visitor(server.test_client(), key).visit().click({"dismiss": member})
    assert [workspace.jobs.is_cancelled(workspace.jobs.of_study(folder).job) for folder in folders] == [True, False]
    assert "Your access has ended" in ada.session.get("/").text
    for folder in folders:
        workspace.jobs.forget(folder)


def test_a_key_for_a_mistyped_folder_is_refused(tmp_path, capsys):
    assert main(["key", "--data", str(tmp_path / "typo")]) == 2
    assert ("no data folder" in capsys.readouterr().err, list(tmp_path.iterdir())) == (True, [])


def test_the_command_line_acts_on_a_running_server(server, users, owner, capsys, monkeypatch):
    monkeypatch.setenv("SOMVIZ_DATA", str(users.path.parents[1]))

    def somviz(*arguments):
        return main(arguments), capsys.readouterr().out.strip()

    ada = Visitor(server.test_client(), somviz("members", "add", "Ada")[1])
    ada.upload("a.csv", POINTS)
    assert somviz("members", "list") == (0, "Ada\t1 study")
    renewed = Visitor(server.test_client(), somviz("key", "ada")[1])
    assert not is_in(ada)
    assert [somviz("members", "remove", "Ada")[0] for _ in range(2)] == [0, 2]
    assert not is_in(renewed)

    link = somviz("key")[1]
    assert link.startswith("http://127.0.0.1:8050/open#")
    assert owner.get("/_dash-layout").status_code == 401
    assert "Signed in as the owner" in Visitor(server.test_client(), link).visit().text()


def test_restarts_keep_only_the_latest_of_their_own_keys(tmp_path):
    with UserStore(tmp_path).editing() as users:
        users.renew_key(OWNER)
        for _ in range(50):
            users.add_starting_key()
    assert [key.from_start for key in users.keys.values()] == [False] + [True] * 20
