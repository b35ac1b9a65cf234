"""Generates short messages to a shop's help desk, and describes them three ways."""

import numpy as np
import pandas as pd

COUNT, MISLABELLED = 900, 18
_TYPOS = 0.1  # of the words

_THINGS = [
    "kettle",
    "lamp",
    "desk chair",
    "blender",
    "rain jacket",
    "bicycle pump",
    "radio",
    "backpack",
    "toaster",
    "tent",
]
_OPENINGS = ["", "", "", "Hello,", "Hi there,", "Good morning,", "Sorry to bother you, but", "For the second time:"]
_CLOSINGS = ["", "", "", "Thanks.", "Can you help?", "Please call me.", "What should I do?", "This is urgent!"]
_SUBJECTS = {
    "billing": (
        "I was charged twice for the {}|the invoice for the {} shows the wrong amount|my card was declined|"
        "the discount was not taken off my bill|I need a receipt for the {}|there is a payment that I do not recognise"
    ),
    "delivery": (
        "the {} has not arrived|the parcel went to the wrong address|tracking has not moved for a week|"
        "the courier left the {} in the rain|nobody rang, and now the parcel is at a depot|when will the {} be sent"
    ),
    "account": (
        "I cannot log in|the link to reset my password never arrived|I want to change the address in my profile|"
        "my account was locked|the code that you text me does not work|please delete my saved card and my profile"
    ),
    "repairs": (
        "the {} stopped working after a week|a screw came loose and the {} rattles|the {} arrived with a crack|"
        "I need a spare part for the {}|is the {} still under warranty|the {} came back from your workshop broken"
    ),
    "returns": (
        "I want to send the {} back|the {} is the wrong size|my refund for the {} has not arrived|"
        "can I exchange the {} for another colour|I need a sticker to post the parcel back|I ordered the {} by mistake"
    ),
}


def messages(seed: int = 0) -> dict[str, pd.DataFrame]:
    """Returns the messages, with a few labels changed at random, and their words, trigrams and style."""
    from sklearn.decomposition import TruncatedSVD  # slow to import
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

    rng, queues = np.random.default_rng(seed), np.array(list(_SUBJECTS))
    codes = rng.integers(len(queues), size=COUNT)
    texts = pd.Series([_message(queue, rng) for queue in queues[codes]])
    changed = rng.choice(COUNT, MISLABELLED, replace=False)
    codes[changed] = (codes[changed] + rng.integers(1, len(queues), MISLABELLED)) % len(queues)
    words, trigrams = CountVectorizer(min_df=8), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))
    topics = TruncatedSVD(64, random_state=seed).fit_transform(trigrams.fit_transform(texts))
    marks = {"letters": r"\w", "spaces": " ", "commas": ",", "capitals": "[A-Z]", "questions": r"\?"}
    tables = {
        "word counts": pd.DataFrame(words.fit_transform(texts).toarray(), columns=words.get_feature_names_out()),
        "trigrams": pd.DataFrame(topics).add_prefix("topic "),
        "style": pd.DataFrame({name: texts.str.count(pattern) for name, pattern in marks.items()}),
        "meta": pd.DataFrame({"text": texts, "label": queues[codes], "channel": rng.choice(["chat", "email"], COUNT)}),
    }
    ids = pd.Index([f"m{number:03}" for number in range(1, COUNT + 1)], name="id")
    return {name: table.set_axis(ids).reset_index() for name, table in tables.items()}


def _message(queue: str, rng: np.random.Generator) -> str:
    def subject(of: str) -> str:
        return str(rng.choice(_SUBJECTS[of].split("|"))).format(rng.choice(_THINGS))

    def mistyped(word: str) -> str:
        at = rng.integers(1, len(word) - 1) if len(word) > 3 and rng.random() < _TYPOS else 0
        return word[:at] + word[at + 1 :] if at else word

    aside = f", and also {subject(rng.choice(list(_SUBJECTS)))}" if rng.random() < 0.15 else ""
    text = " ".join(map(mistyped, f"{rng.choice(_OPENINGS)} {subject(queue)}{aside}. {rng.choice(_CLOSINGS)}".split()))
    return text[0].upper() + text[1:]
