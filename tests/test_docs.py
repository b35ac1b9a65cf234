import inspect
import re
from pathlib import Path

import pytest

import somviz

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_every_page(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")


def test_the_python_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/commands.md").read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert "pixels predicts" in capsys.readouterr().out


def public_names():
    for name in sorted(set(somviz.__all__) - {"InputError"}):
        yield pytest.param(thing := getattr(somviz, name), id=name)
        # Of a study, what it inherits from `Results` is internal but for `codebook`.
        owners = [
            one for one in getattr(thing, "__mro__", ()) if "somviz" in one.__module__ and one.__name__ != "Results"
        ]
        methods = {key for owner in owners for key, value in vars(owner).items() if inspect.isfunction(value)}
        yield from (pytest.param(getattr(thing, key), id=f"{name}.{key}") for key in sorted(methods) if key[0] != "_")


@pytest.mark.parametrize("public", list(public_names()))
def test_a_public_name_lists_its_parameters_and_what_it_returns(public):
    text = inspect.getdoc(public)
    listed = " ".join(
        line.partition(" :")[0] for line in text.partition("Parameters\n")[2].splitlines() if line[:1] != " "
    )
    assert set(inspect.signature(public).parameters) - {"self", "results"} <= set(re.findall(r"\w+", listed))
    assert inspect.isclass(public) or "Returns\n---" in text
