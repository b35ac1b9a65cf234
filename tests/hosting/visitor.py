"""Talks to the dashboard as its page does, without the cost of a browser. It runs no script."""

import json
from collections.abc import Iterator
from itertools import product
from typing import Any

Id = str | dict[str, Any]
Json = dict[str, Any]


def text_of(component_id: Id) -> str:
    if isinstance(component_id, str):
        return component_id
    return json.dumps(component_id, sort_keys=True, separators=(",", ":"))


def id_of(text: str) -> Id:
    return json.loads(text) if text.startswith("{") else text


def components_in(node: Any) -> Iterator[Json]:
    """The properties of each."""
    if isinstance(node, list):
        for child in node:
            yield from components_in(child)
    elif isinstance(node, dict) and "namespace" in node:
        yield node["props"]
        yield from components_in(node["props"].get("children"))


def fits(component_id: Id, pattern: Id, matched: Json) -> bool:
    if isinstance(component_id, str) or isinstance(pattern, str):
        return component_id == pattern
    if component_id.keys() != pattern.keys():
        return False
    wanted = {key: matched.get(key, value) if value == ["MATCH"] else value for key, value in pattern.items()}
    return all(isinstance(value, list) or component_id[key] == value for key, value in wanted.items())


def request_for(callback: Json, shown: dict[str, Json], trigger: Id, changed: str) -> Json:
    """What the page would send when a property of one of the components shown has changed."""
    matched = trigger if isinstance(trigger, dict) else {}

    def bound(dependency: Json, *, with_value: bool = True) -> Any:
        pattern, name = id_of(dependency["id"]), dependency["property"]
        is_many = isinstance(pattern, dict) and ["ALL"] in pattern.values()
        if is_many:
            ids = [props["id"] for props in shown.values() if fits(props["id"], pattern, matched)]
        elif isinstance(pattern, dict):
            ids = [{key: matched.get(key) if value == ["MATCH"] else value for key, value in pattern.items()}]
        else:
            ids = [pattern]
        found = [{"id": one, "property": name} for one in ids]
        if with_value:
            found = [one | {"value": shown.get(text_of(one["id"]), {}).get(name)} for one in found]
        return found if is_many else found[0]

    names = [] if callback.get("no_output") else callback["output"].strip(".").split("...")
    outputs = [
        bound(dict(zip(("id", "property"), name.rsplit(".", 1), strict=True)), with_value=False) for name in names
    ]
    return {
        "output": callback["output"],
        "outputs": outputs[0] if outputs and not callback["output"].startswith("..") else outputs,
        "inputs": list(map(bound, callback["inputs"])),
        "state": list(map(bound, callback["state"])),
        "changedPropIds": [f"{text_of(trigger)}.{changed}"],
    }


class Visitor:
    """`session` is one of requests, or Flask's test client."""

    def __init__(self, session: Any, key: str, root: str = "/") -> None:
        self.session, self.root = session, root
        self.session.post(f"{root}open", data={"key": key})
        self.layout = json.loads(session.get(f"{root}_dash-layout").text)
        listed = json.loads(session.get(f"{root}_dash-dependencies").text)
        self.callbacks = [callback for callback in listed if not callback["clientside_function"]]
        self.notices: list[str] = []
        self.shown: dict[str, Json] = {}
        self._index()

    def visit(self, **view: str) -> "Visitor":
        self.set("view", "data", view)
        return self

    def click(self, component_id: Id) -> None:
        self.set(component_id, "n_clicks", 1)

    def upload(self, name: str, content: bytes, study: str = "") -> str:
        response = self.session.post(f"{self.root}upload?name={name}&study={study}", data=content)
        assert response.status_code == 200, response.text
        return json.loads(response.text)["study"]

    def status(self) -> str:
        self.set("tick", "n_intervals", 1)
        return self.text("status-text")

    def text(self, component_id: Id = "body") -> str:
        """All that the component holds, hidden or not."""
        children = self.shown[text_of(component_id)].get("children", "")
        return children if isinstance(children, str) else json.dumps(children, ensure_ascii=False)

    def set(self, component_id: Id, name: str, value: Any) -> None:
        self.shown[text_of(component_id)][name] = value
        self._fire(component_id, name)

    def _fire(self, component_id: Id, name: str) -> None:
        for callback, listened in ((one, each) for one in self.callbacks for each in one["inputs"]):
            if listened["property"] == name and fits(component_id, id_of(listened["id"]), {}):
                sent = request_for(callback, self.shown, component_id, name)
                response = self.session.post(f"{self.root}_dash-update-component", json=sent)
                assert response.status_code in (200, 204), f"{response.status_code}: {response.text}"
                self._apply(json.loads(response.text or "{}"))

    def _apply(self, answer: Json) -> None:
        changes = []
        # First, since a page keeps what a callback has shown when it is drawn again.
        if stale := answer.get("sideUpdate", {}).pop("stale", None):
            self.set("stale", "data", stale["data"])
        for target, props in (*answer.get("response", {}).items(), *answer.get("sideUpdate", {}).items()):
            self.notices += [notice["message"] for notice in props.get("sendNotifications", [])]
            if target in self.shown:
                self.shown[target].update(props)
                changes += product([id_of(target)], props)
        if any(name == "children" for _, name in changes):
            self._index()
        for target, name in changes:
            self._fire(target, name)

    def _index(self) -> None:
        self.shown = {text_of(props["id"]): props for props in components_in(self.layout) if "id" in props}
