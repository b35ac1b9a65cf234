"""The Summary's cards on the ranking, the best set and the scalings."""

import pandas as pd
from dash import html

from somviz.figures.ranking import ranking_figure
from somviz.study.results import Results
from somviz.study.summary import evidence
from somviz.text import counted
from somviz.web.components.scaling import scaling_select
from somviz.web.components.widgets import Children, card, download, graph, table, titled
from somviz.web.navigation import View


def ranking_card(results: Results, view: View) -> Children:
    pairs = evidence.ranking_in_words(results, 2)
    listed = html.Details([html.Summary(f"{counted(len(pairs), 'pair')}, with equal weights"), _table(pairs)])
    return card(
        titled("Ranking" if len(results.descriptors) > 1 else "Score", f"for {results.target_name}"),
        evidence.ranking_reading(results),
        graph("ranking-figure", ranking_figure(evidence.plotted_ranking(results), results.measure_title)),
        _table(evidence.ranking_in_words(results, 1)),
        None if pairs.empty else listed,
        figure="ranking",
        csv=download(view, "ranking.csv"),
        anchor="ranking",
    )


def set_card(results: Results, view: View) -> Children:
    """Draws the weights of the best set, if it clearly beats the leader."""
    members = evidence.winning_set(results)
    if members.empty:
        return None
    rows = [
        (name, html.Span(className="bar", style={"width": f"{weight / members['weight'].max():.0%}"}), f"{weight:.0%}")
        for name, weight in zip(members["descriptor"], members["weight"], strict=True)
    ]
    return card(
        titled("The best set", results.measured(members["score"].iloc[0])),
        evidence.SET_READING,
        table(["Descriptor", "", "Weight"], rows, "numbers weights"),
        csv=download(view, "best_set.csv"),
        anchor="set",
    )


def scalings_card(results: Results, view: View) -> Children:
    """Draws what each scaling scored on each descriptor, beside a control that fixes one for the next run."""
    words, chosen = evidence.scalings_in_words(results)
    if words.empty:
        return None
    drafted, rows = {one.name: one for one in results.draft.descriptors}, []
    for row, used in zip(words.to_dict("records"), chosen, strict=True):
        cells = [html.B(text, className="chosen") if column == used else text for column, text in row.items()]
        stored = drafted.get(results.manifest.studied[row["Descriptor"]].name)
        rows.append([*cells, html.Div(scaling_select(results.draft, stored) if stored else None, className="changes")])
    return card(
        "Scalings",
        evidence.scalings_reading(results),
        table([*words.columns, html.Span("Next run", className="changes")], rows, "numbers scalings"),
        csv=download(view, "scalings.csv"),
        anchor="scaling",
    )


def _table(words: pd.DataFrame) -> Children:
    return table(words.columns.tolist(), words.to_numpy().tolist(), "numbers ranked")
