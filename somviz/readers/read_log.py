"""The record of one table's reading: each decision, the user's answer to it, and the remarks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from somviz.readers.sources import Guess, Override, PreviewColumn, Switch

PREVIEW_ROWS = 5
PREVIEW_COLUMNS = 12


@dataclass
class ReadLog:
    """The questions that reading a table raised, with their answers, and the notes on it."""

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
    highlights: list[str] = field(default_factory=list)
    """Those of the notes that could change the verdict. They include the warnings."""
    switches: list[Switch] = field(default_factory=list)
    preview: list[PreviewColumn] = field(default_factory=list)

    def ask(self, key: str, question: str, guess: str, options: dict[str, str]) -> str:
        """Returns the user's answer if it is still one of the options, or else the guess."""
        answer = self.corrections.get(key)
        if isinstance(answer, str) and answer in options:
            self.corrected.add(key)
        else:
            answer = self.inferred.get(key, guess)
        self.guesses[key] = Guess(key, question, answer, options)
        return answer

    def ask_several(self, key: str, question: str, guess: list[str], options: dict[str, str]) -> list[str]:
        """Returns those of the user's choices that are still options, or else the guess."""
        given = self.corrections.get(key)
        answer = [name for name in dict.fromkeys(self.named(key)) if name in options]
        if isinstance(given, list) and (answer or not given):
            self.corrected.add(key)
        else:
            answer = guess
        self.guesses[key] = Guess(key, question, answer, options)
        return answer

    def named(self, *keys: str) -> list[str]:
        """Returns every column that the user's answers to these questions name."""
        answers = [self.corrections.get(key) for key in keys]
        names = [name for answer in answers for name in (answer if isinstance(answer, list) else [answer])]
        return [name for name in names if isinstance(name, str)]

    def highlight(self, note: str) -> None:
        """Adds a note on something that could change the verdict."""
        self.notes.append(note)
        self.highlights.append(note)

    def warn(self, doubt: str) -> None:
        """Adds a note on something that may have been misread."""
        self.highlight(doubt)
        self.warnings.append(doubt)

    def offer(
        self, text: str, action: str, key: str, answer: Override, option: str = "", *, guessed: bool = True
    ) -> None:
        """Records a decision that one click reverses, or else the command's `option`. A guess is highlighted."""
        self.switches.append(Switch(text, action, key, answer))
        if guessed and key not in self.corrected:
            self.highlight(f"{text} The Data page{f' or {option}' if option else ''} changes that.")

    def titled(self, title: str) -> dict[str, bool]:
        """Returns each note under the table's title, and whether it could change the verdict."""
        return {f"{title}: {note}": note in self.highlights for note in self.notes}
