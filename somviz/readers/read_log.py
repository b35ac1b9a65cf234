"""The record of one table's reading: each decision, the user's answer to it, and the remarks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from somviz.readers.sources import Guess, Override, PreviewColumn

PREVIEW_ROWS = 5
PREVIEW_COLUMNS = 12


@dataclass
class ReadLog:
    corrections: Mapping[str, Override] = field(default_factory=dict)
    inferred: Mapping[str, str] = field(default_factory=dict)
    """Answers that follow from the other tables. The user's come first."""
    of_labels: bool = False
    """The table was given as labels, or its name says so."""
    guesses: dict[str, Guess] = field(default_factory=dict)
    corrected: set[str] = field(default_factory=set)
    traits: list[str] = field(default_factory=list)
    """How the table is written, such as `comma-separated`."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    preview: list[PreviewColumn] = field(default_factory=list)

    def ask(self, key: str, question: str, guess: str, options: dict[str, str]) -> str:
        """The user's answer if it is still one of the options, or else the guess."""
        answer = self.corrections.get(key)
        if isinstance(answer, str) and answer in options:
            self.corrected.add(key)
        else:
            answer = self.inferred.get(key, guess)
        self.guesses[key] = Guess(key, question, answer, options)
        return answer

    def ask_several(self, key: str, question: str, guess: list[str], options: dict[str, str]) -> list[str]:
        given = self.corrections.get(key)
        answer = [name for name in dict.fromkeys(self.named(key)) if name in options]
        if isinstance(given, list) and (answer or not given):
            self.corrected.add(key)
        else:
            answer = guess
        self.guesses[key] = Guess(key, question, answer, options)
        return answer

    def named(self, *keys: str) -> list[str]:
        """Every column that the user's answers to these questions name."""
        answers = [self.corrections.get(key) for key in keys]
        names = [name for answer in answers for name in (answer if isinstance(answer, list) else [answer])]
        return [name for name in names if isinstance(name, str)]

    def warn(self, doubt: str) -> None:
        self.warnings.append(doubt)
        self.notes.append(doubt)
