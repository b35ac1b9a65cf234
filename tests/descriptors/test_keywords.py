import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from somviz.descriptors.keywords import latent_semantics, words_of
from somviz.model import InputError


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sky;sea", "sky sea"),
        ("Sky, SEA | sky\tpolar_bear", "sky sea polar bear"),
        ("A 4x4 on the beach.", "a 4x4 on the beach"),
        ("cafe\u0301 CAFÉ Straße STRASSE İzmir izmir", "café strasse izmir"),
        ("sun\u00adset\u200b\uff53\uff4b\uff59", "sunset sky"),
        ("हिन्दी;небо;שמים;하늘", "हिन्दी небо שמים 하늘"),
        ("東京の空、sky", "東京 京の の空 東 京 空 sky"),
        ("ทะเล", "ทะ ะเ เล"),
        ("my🐶", "my 🐶"),
        (" ;,- ", ""),
    ],
)
def test_words(text, words):
    assert words_of(text) == set(words.split())


def topical_texts(count, seed=0):
    rng = np.random.default_rng(seed)
    topics = np.arange(count) % 4
    return [";".join(f"t{topic}w{word}" for word in rng.choice(30, 4)) for topic in topics], topics


@pytest.mark.parametrize("dimensions", [4, 150])
def test_the_rows_are_those_of_an_exact_decomposition(dimensions):
    texts, _ = topical_texts(400)
    vocabulary = sorted({word for text in texts for word in text.split(";")})
    present = np.array([[word in text.split(";") for word in vocabulary] for text in texts])
    weights = present * (1 + np.log((1 + len(texts)) / (1 + present.sum(axis=0))))
    left, strengths, _ = np.linalg.svd(weights / np.linalg.norm(weights, axis=1, keepdims=True), full_matrices=False)
    expected, rows = (left * strengths)[:, :dimensions], latent_semantics(texts, dimensions, seed=0)
    assert (rows.shape, rows.dtype) == ((400, min(dimensions, 120)), np.float32)
    np.testing.assert_allclose(rows @ rows.T, expected @ expected.T, atol=2e-3)


def test_words_that_keep_the_same_company_come_together():
    rows = latent_semantics([*topical_texts(400)[0], "t0w1", "t0w2", "t1w1", "stranger", ""], 4, seed=0)
    first, same_topic, other_topic = rows[400:403] / np.linalg.norm(rows[400:403], axis=1, keepdims=True)
    assert first @ same_topic > 0.99
    assert abs(first @ other_topic) < 0.01
    assert not rows[403:].any()


def test_the_seed_alone_decides(monkeypatch):
    texts, results = topical_texts(200)[0], []
    for threads in "13":
        monkeypatch.setenv("SOMVIZ_THREADS", threads)
        results.append(latent_semantics(texts, 20, seed=2**32 - 1))
    np.testing.assert_array_equal(*results)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text("ab空 ;", max_size=6), max_size=8))
def test_tiny_vocabularies_lose_nothing(texts):
    texts = [*texts, "a"]
    rows = latent_semantics(texts, seed=0)
    assert rows.shape[1] == np.linalg.matrix_rank(rows)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), [bool(words_of(text)) for text in texts], atol=1e-6)


@pytest.mark.parametrize("texts", [[], ["", " ; "]])
def test_no_words_is_an_error(texts):
    with pytest.raises(InputError, match="no words"):
        latent_semantics(texts, seed=0)
