"""What the name of a column, a variable or a file says about its role."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

_PLAIN_LABEL = r"(true ?)?(labels?|class(es)?|targets?|y|gt|gnd|(ground ?)?truth)"
_LISTS = r"tags|keywords|labels|classes|categories|genres"
_LABEL = rf"{_PLAIN_LABEL}|{_LISTS}|tag|keyword|category|species|genre|digit|cluster|diagnosis|annotations?"
_SUBJECT = r"(patient|subject|donor|speaker|recording|video|participant|person|individual|mouse)"
_NUMBERED = r"(id|no|nr|num|number|code|name)"
_PATTERNS = {
    "plain label": rf"{_PLAIN_LABEL}( (id|name|train|test))?",
    "list": rf"(.* )?({_LISTS})",
    "label": rf"({_LABEL}|group|type|batch|outcome|condition|variety|fold|split)( (id|name|code|idx|index|no|number))?"
    r"|.* (labels?|class|category|type)|y (train|test|true)",
    "label file": rf"(.* )?({_LABEL})( .*)?",
    "class names": r"(class|label|target|category|species) ?(names?|meanings?|list)|classes|categories",
    # Under these headers numbers are a target of either kind, which their values decide.
    "target": r"(true ?)?(labels?|targets?|y|gt|gnd|(ground ?)?truth|outcome)( (train|test|val|true))?",
    "quantity": r"(.* )?(age|years?|days|months|price|cost|income|score|counts?|weight|height|length|size|duration)"
    r"( .*)?",
    "topic": r"section|topic|intent|sentiment|emotion|activity|disease|celltype|cultivar|breed|kind",
    "covariate": r"(.* )?(sex|gender|smoker|race|ethnicity|batch|site|lab|plate|run|source|device|phase|month|weekday"
    r"|louvain|leiden|clusters|predicted|prediction|pred)( .*)?",
    "split": r"(.* )?(folds?|splits?|subset|partition)|set",
    "subject": rf"{_SUBJECT} ?{_NUMBERED}?s?|.* {_SUBJECT} id",
    "date": r"(.* )?(date|datetime|timestamp)",
    "metadata": r"((.* )?(meta|meta ?data|obs|annot|annotations?|pheno(type)?s?|col ?data|sample ?sheet|manifest)"
    rf"|((samples?|cells?|objects?|items?|images?|files?|clinical|{_SUBJECT}s?) )?info)"
    r"( (train|test|val|\d+))?",
    "submission": r"(sample|example|gender) ?submission",
    "caption": r"(.* )?(captions?|descriptions?|texts?|abstracts?|sentences?)",
    "keywords": r"(.* )?(keywords?|tags)",
    "picture": r"(.* )?(image|img|picture|photo|file|thumbnail)( ?(id|name|path|no|nr|number))?",
    "picture size": r"((image|img|file) )?(width|height|size|bytes|channels)",
    "portion": r"dev|(part|batch|fold|set|chunk|shard|images|archive) ?\d+",
    "variant": r"(.* )?(layer|block|level|epoch|step|ckpt|checkpoint|seed|model|view|version|v) ?\d+( .*)?",
    "indicator": r"(label|class|tag|keyword|category) .+",
    "id": r"(.* )?(ids?|uid|uuid)|id .*|identifier|(image|img|sample|object|file|item)id",
    # These also name measurements, so the values have to look like ids as well.
    "maybe id": r"(.* )?(names?|file ?names?|files?|paths?)|images?|img|samples?|object|item|key|barcode|cell"
    rf"|{_SUBJECT} ?{_NUMBERED}?|(sample|object|image|item|case|serial) (no|nr|number)",
    "unnamed": r"|unnamed 0( \d+)?",
    "counter": r"|unnamed 0( \d+)?|index|idx|level 0|index level 0|row|row ?names?|row (no|number)|no|nr|number",
    "partition": r"(.* )?(folds?|splits?|batch(es)?|groups?|clusters?)( .*)?",
    "total": r"(grand )?totals?|sum|summe|gesamt|mean|average",
}
_COMPILED = {kind: re.compile(pattern) for kind, pattern in _PATTERNS.items()}
_SPLIT = re.compile(r"(?:\w+ )?(train|test|val)(?:ing|id|idation)? ?(?:\d+|set|data|images)?")
_SPLIT_NAME = r"(\b|(?<=\b[xy]))(train(ing)?|test(ing)?|val(id(ation)?)?|dev|holdout)\b"
SPLIT_NAME = re.compile(_SPLIT_NAME)
PART_NAME = re.compile(
    rf"{_SPLIT_NAME}( \d+ of \d+)?"
    rf"|\b(?P<kind>part|chunk|shard|batch|sample|site|plate|cohort|{_SUBJECT})( ?\d+| [a-z])\b( of \d+)?"
)
"""Finds what says, among the words of a file's name, that the file holds some of the objects."""
_ROLE = re.compile("|".join(_PATTERNS[kind] for kind in ("label", "id", "maybe id", "counter")))


@lru_cache(maxsize=1024)
def words_of(name: str) -> str:
    """Returns the name as lower-case words: `SampleID`, `sample_id` and `Sample id` all give `sample id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def sounds_like(name: str, *kinds: str) -> bool:
    """Tells whether the name is a usual one for any of these kinds of column or file."""
    return any(_COMPILED[kind].fullmatch(words_of(name)) for kind in kinds)


@lru_cache(maxsize=1024)
def split_of(name: str) -> str | None:
    """Returns `train`, `test` or `val` for names such as `Training`, `seg_test` and `val2017`."""
    found = _SPLIT.fullmatch(words_of(name))
    return found[1] if found else None


def mask_part(name: str) -> str:
    """Returns the name's words with `*` for those that say which part it is, so that all parts give the same."""
    return PART_NAME.sub("*", words_of(name))


def names_a_role(name: str) -> bool:
    """Tells whether the name is a usual one for labels, ids or a row counter."""
    return bool(_ROLE.fullmatch(words_of(name)))


def are_generic(names: Sequence[str]) -> bool:
    """Tells whether most of these names only count columns, as `dim_0`, `V1`, `column 3` and `x`, `y`, `z` do."""
    numbers = defaultdict(set)
    for name in names:
        if found := re.fullmatch(r"(.*?)(?<!\d)(\d{1,7})\W*", name):
            numbers[found[1]].add(int(found[2]))
    runs = [run for run in numbers.values() if len(run) > 1 and min(run) <= 2 and max(run) - min(run) < len(run)]
    return 2 * (sum(map(len, runs)) + sum(len(name) == 1 for name in names)) > len(names)
