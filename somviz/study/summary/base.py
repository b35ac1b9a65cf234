"""What an answer is made of, and the wording that answers share."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from somviz.study.analyses.ranking import LEADER, ranking
from somviz.study.results import SCORES, Results

Evidence = Literal[
    "ranking", "leakage", "set", "scaling", "classes", "confusions", "redundancy", "dimensions", "maps", "data",
    "clusters", "doubts",
]  # fmt: skip
_NAMED = 5


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    text: str
    evidence: Evidence
    descriptor: str | None = None


class Findings:
    """A study's results, with the one reading of its ranking that every answer goes by."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.is_ranked = bool(results.planned(SCORES)) and results.all_finished(SCORES)
        self.ranking = table = ranking(results)
        self.singles = table[table["size"] == 1]
        self.leader: Any = next(table[table["verdict"] == LEADER].itertuples(), None) if self.is_ranked else None
        """The leader's row, once all descriptors are scored."""

    @property
    def has_winner(self) -> bool:
        """Whether the leader is clearly above chance. If not, nothing is said of its classes or its dimensions."""
        if not self.leader:
            return False
        stored = self.leader.above_chance  # which an earlier release did not store
        return bool(self.leader.low > self.leader.chance if pd.isna(stored) else stored)


def sentences(*parts: object) -> str:
    """Joins the parts that are text, so that each can stand behind its condition."""
    return " ".join(part for part in parts if isinstance(part, str) and part)


def be(things: Sized) -> str:
    return "is" if len(things) == 1 else "are"


def series(names: Sequence[str], last: str = "and") -> str:
    """Returns `a, b and c`, with a count in place of the end of a long list."""
    if len(names) > _NAMED + 1:
        names = [*names[:_NAMED], f"{len(names) - _NAMED:,} others"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)
