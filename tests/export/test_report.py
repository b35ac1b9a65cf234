import json
import shutil
from collections import defaultdict
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import somviz
from somviz import open_study
from somviz.export.command import command_line
from somviz.export.report import MOST_CLASSES, report_blocks
from somviz.study.plan import plan_study
from somviz.study.study import Study
from tests.study.pictures.painted import QUICK


class Report(HTMLParser):
    """Its text, its tags and, by heading, the rows of its tables."""

    def __init__(self, results):
        super().__init__()
        self.text, self.tags, self.tables, self.inside, self.heading = "", [], defaultdict(list), None, ""
        self.feed(b"".join(report_blocks(results)).decode())
        self.figures = [json.loads(found["data-figure"]) for _, found in self.tags if "data-figure" in found]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.inside = tag
        if tag == "tr":
            self.tables[self.heading].append([])
        elif tag in ("td", "th"):
            self.tables[self.heading][-1].append("")

    def handle_endtag(self, tag):
        self.inside = None

    def handle_data(self, data):
        if self.inside == "h2":
            self.heading = data
        elif self.inside in ("td", "th"):
            self.tables[self.heading][-1][-1] += data
        if self.inside not in ("script", "style"):
            self.text += data


def test_it_holds_the_answers_and_their_evidence_and_needs_no_network(analysis):
    report = Report(analysis)
    assert all(answer.text in report.text for answer in analysis.answers())
    assert command_line(analysis) in report.text
    assert len(report.figures) == 3
    addresses = [found[key] for _, found in report.tags for key in ("src", "href") if key in found]
    assert [address[:5] for address in addresses] == ["data:"] * 7
    header, *rows = report.tables["Accuracy by class"]
    shown = {(name, row[0]): cell for row in rows for name, cell in zip(header[2:], row[2:], strict=True)}
    assert shown == analysis.class_scores().set_index(["descriptor", "class"])["score"].map("{:.0%}".format).to_dict()
    assert "not finished" not in report.text


def test_odd_names_stay_text(views, tmp_path):
    names = ["</script><u>x", "<a href=x>y</a>"]
    labels = np.repeat(["<u>=1+1</u>", '"{{ 7*7 }}"', "-1"], 80)
    data = dict(zip(names, (views[0]["sharp"], views[0]["noise"]), strict=True))
    report = Report(somviz.analyze(data, labels, out=tmp_path / "<u>&amp;", **QUICK))
    assert not {"u", "a"} & {tag for tag, _ in report.tags}
    header, *rows = report.tables["Accuracy by class"]
    assert (header[2:], {row[0] for row in rows}) == (names, set(labels))
    assert "<u>&amp;" in report.text
    drawn = json.dumps(report.figures)  # Plotly has a markup of its own
    assert "&lt;a href=x" in drawn
    assert "<a href" not in drawn


def test_one_descriptor_without_labels(views):
    report = Report(somviz.analyze({"noise": views[0]["noise"]}, **QUICK))
    assert "Cannot be told" in report.text
    assert ([tag for tag, _ in report.tags].count("img"), report.figures) == (3, [])
    assert not [title for title in report.tables if "class" in title]


def test_of_374_overlapping_classes_the_largest_are_shown(views):
    rng = np.random.default_rng(0)
    labels = [{f"w{n}", f"w{(n + 240) % 374}", *(f"w{m}" for m in rng.integers(0, 80, 3))} for n in range(240)]
    results = somviz.analyze({"sharp": views[0]["sharp"]}, labels, **QUICK)
    report, sizes = Report(results), {f"w{n}": sum(f"w{n}" in own for own in labels) for n in range(374)}
    for heading in ("Precision by class", "Compactness on 4×4 units"):
        shown = {row[0]: int(row[1]) for row in report.tables[heading][1:]}
        assert shown.items() <= sizes.items()
        assert sorted(shown.values()) == sorted(sizes.values())[-MOST_CLASSES:]
    assert f"the {374 - MOST_CLASSES} smaller classes" in report.text
    assert "nan" not in report.text.split()


@pytest.mark.parametrize("share", [0, 0.02, 0.1, 0.27, 0.35, 0.45, 0.7])
def test_an_unfinished_study_says_so_and_shows_what_there_is(analysis, tmp_path, share):
    study = Study(shutil.copytree(analysis.study.folder, tmp_path / "copy"))
    keys = [task.key for task in plan_study(study.manifest(), study.parts).tasks]
    study.parts.discard(set(keys[round(share * len(keys)) :]))
    study.edit(lambda manifest: replace(manifest, run=replace(manifest.run, finished=False, tables=None)))
    results = open_study(study.folder)
    report = Report(results)
    assert "not finished" in report.text
    assert [tag for tag, _ in report.tags].count("img") == (3 + len(results.mapped) if results.mapped else 0)
    assert all(len(row) == len(table[0]) for table in report.tables.values() for row in table)


def test_a_command_that_would_give_another_study_carries_its_caveat(study_of):
    study = study_of("noise")
    study.upload("short.csv", [b"1,2\n"])
    assert "files have changed" in Report(open_study(study.folder)).text
