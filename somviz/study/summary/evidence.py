"""The tables behind the answers, in words, and how to read them. The Summary page and the report both show them."""

import pandas as pd

from somviz.model import SCALING_WORDS
from somviz.study.analyses.ranking import BETTER, LEADER, LEVEL, SAW_LABELS, WORSE, confusions, ranking
from somviz.study.analyses.scaling import BY_TARGET, scalings
from somviz.study.analyses.sets import best_set
from somviz.study.results import Results
from somviz.study.summary.base import sentences
from somviz.text import capitalised

VERDICTS = {
    LEADER: "leader",
    BETTER: "clearly better",
    LEVEL: "not distinguishable",
    WORSE: "clearly worse",
    SAW_LABELS: "saw the labels",
}
SET_READING = (
    "Each descriptor is given the same total variance, and then this share of the squared distance. "
    "The score is of objects that took no part in choosing the weights."
)


def winning_set(results: Results) -> pd.DataFrame:
    """Returns the members of the best set if it clearly beats the leader and chance, and otherwise no rows."""
    members, chance = best_set(results), ranking(results)["chance"].max()
    return members[(members["verdict"] == BETTER) & (members["low"] > chance) & (len(members) > 1)]


def plotted_ranking(results: Results) -> pd.DataFrame:
    """Returns the ranking's single descriptors, under the best set if that wins."""
    table, members = ranking(results), winning_set(results)
    singles = table[table["size"] == 1]
    if members.empty:
        return singles.reset_index(drop=True)
    row = members.iloc[0][["score", "low", "high", "verdict"]].to_dict() | {"size": len(members), "a": "Best set"}
    row |= singles.iloc[0][["chance", "measure"]].to_dict()
    return pd.DataFrame([row, *singles.to_dict("records")])


def ranking_reading(results: Results) -> str:
    table = ranking(results)
    return sentences(
        results.what_is_scored,
        len(table) > 1
        and "Colours come from a paired test against the leader, which can tell apart what overlapping bars cannot.",
        table["linear"].notna().any() and "A cross is a linear model’s score, on folds that it did not see.",
    )


def ranking_in_words(results: Results, size: int) -> pd.DataFrame:
    """Returns the descriptors or the pairs, without the columns that would say nothing."""
    table, text_of = ranking(results), results.score_text
    table = table[table["size"] == size]
    columns = {
        "Pair" if size > 1 else "Descriptor": table["a"] + " + " + table["b"] if size > 1 else table["a"],
        results.measure_title: table["score"].map(text_of),
        "95% interval": [f"{text_of(row.low)} to {text_of(row.high)}" for row in table.itertuples()],
    }
    if results.measure_name == "balanced accuracy":
        columns["Plain accuracy"] = table["accuracy"].map(text_of)
    if table["linear"].notna().any():
        columns["Linear model"] = table["linear"].map(text_of)
    if len(results.descriptors) > 1:
        columns["Verdict"] = table["verdict"].map(VERDICTS)
    return pd.DataFrame(columns)


def scalings_in_words(results: Results) -> tuple[pd.DataFrame, list[str]]:
    """Returns a row per descriptor with the scaling that it got and what each scored, and the chosen columns."""
    table = scalings(results)
    chosen, tried = table[table["chosen"].astype(bool)].set_index("descriptor"), table.dropna(subset="score")
    used = chosen["scaling"].map(lambda name: capitalised(SCALING_WORDS[name]))
    words = pd.DataFrame({"Descriptor": chosen.index, "Scaling": used + chosen["chosen_by"].map(_CHOOSERS)})
    for name, title in SCALING_WORDS.items():
        if not (own := tried[tried["scaling"] == name]).empty:
            words[capitalised(title)] = (
                own.set_index("descriptor")["score"].reindex(words.index).map(results.score_text)
            )
    return words, used.tolist()


_CHOOSERS = {"user": " (fixed)", "values": "", "target": ""}


def scalings_reading(results: Results) -> str:
    choosers = set(scalings(results)["chosen_by"])
    if BY_TARGET not in choosers:
        return "The maps and every score use these scalings." if "user" in choosers else _BY_VALUES
    return (
        f"{results.measure_title} under each scaling, on the objects that chose. Of those about level with the best, "
        "the plainest is used. The ranking scores each object by a choice made without it, so it can differ a little."
    )


_BY_VALUES = "With no target to choose, columns that share one unit keep their sizes, and others are standardised."


def leading_confusions(results: Results, count: int) -> pd.DataFrame:
    """Returns the worst confusions. The leader's come first, and take at most half if others have any."""
    table, ranked = confusions(results).sort_values("share", ascending=False, kind="stable"), ranking(results)
    own = table["descriptor"].isin(ranked.loc[ranked["verdict"] == LEADER, "a"])
    return pd.concat([table[own].head(max(count // 2, count - (~own).sum())), table[~own]]).head(count)
