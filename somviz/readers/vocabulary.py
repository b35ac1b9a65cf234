"""What the name of a column, a variable or a file says about its role."""

import re
from functools import lru_cache

_PLAIN_LABEL = r"(true ?)?(labels?|class(es)?|targets?|y|gt|gnd|(ground ?)?truth)"
_LISTS = r"tags|keywords|labels|classes|categories|genres"
_LABEL = rf"{_PLAIN_LABEL}|{_LISTS}|tag|keyword|category|species|genre|digit|cluster|diagnosis|annotations?"
_PATTERNS = {
    "plain label": rf"{_PLAIN_LABEL}( (id|name|train|test))?",
    "list": rf"(.* )?({_LISTS})",
    "label": rf"({_LABEL}|group|type|batch|outcome|condition|variety|fold|split)( (id|name|code|idx|index|no|number))?"
    r"|.* (labels?|class|category|type)|y (train|test|true)",
    "label file": rf"(.* )?({_LABEL})( .*)?",
    "caption": r"(.* )?(captions?|descriptions?|texts?|abstracts?|sentences?)",
    "keywords": r"(.* )?(keywords?|tags)",
    "picture": r"(.* )?(image|img|picture|photo|file|thumbnail)( ?(id|name|path|no|nr|number))?",
    "picture size": r"((image|img|file) )?(width|height|size|bytes|channels)",
    "portion": r"dev|(part|batch|fold|set|chunk|shard|images|archive) ?\d+",
    "indicator": r"(label|class|tag|keyword|category) .+",
    "id": r"(.* )?(ids?|uid|uuid)|id .*|identifier|(image|img|sample|object|file|item)id",
    # These also name measurements, so the values have to look like ids as well.
    "maybe id": r"(.* )?(names?|file ?names?|files?|paths?)|images?|img|samples?|object|item|key|barcode|cell|subject"
    r"|patient|(sample|object|image|item|case|serial) (no|nr|number)",
    "unnamed": r"|unnamed 0( \d+)?",
    "counter": r"|unnamed 0( \d+)?|index|idx|level 0|index level 0|row|row ?names?|row (no|number)|no|nr|number",
    "partition": r"(.* )?(folds?|splits?|batch(es)?|groups?|clusters?)( .*)?",
    "total": r"(grand )?totals?|sum|summe|gesamt|mean|average",
}
_COMPILED = {kind: re.compile(pattern) for kind, pattern in _PATTERNS.items()}
_SPLIT = re.compile(r"(?:\w+ )?(train|test|val)(?:ing|id|idation)? ?(?:\d+|set|data|images)?")
_ROLE = re.compile("|".join(_PATTERNS[kind] for kind in ("label", "id", "maybe id", "counter")))


@lru_cache(maxsize=1024)
def words_of(name: str) -> str:
    """`SampleID`, `sample_id` and `Sample id` are all `sample id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def sounds_like(name: str, *kinds: str) -> bool:
    return any(_COMPILED[kind].fullmatch(words_of(name)) for kind in kinds)


@lru_cache(maxsize=1024)
def split_of(name: str) -> str | None:
    """`train`, `test` or `val`, for names such as `Training`, `seg_test` and `val2017`."""
    found = _SPLIT.fullmatch(words_of(name))
    return found[1] if found else None


def names_a_role(name: str) -> bool:
    return bool(_ROLE.fullmatch(words_of(name)))
