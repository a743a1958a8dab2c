"""How much of a claim's wording an answer has, where a word of like meaning counts too."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wardround.models.local.inference_cache import Vectors
from wardround.text.lexicon import in_plain_words, stem, stopwords, words

UNLIKE, ALIKE = 0.35, 0.8  # cosines of two words
Embed = Callable[[Sequence[str]], Vectors]


@dataclass(frozen=True)
class WordMatches:
    """The last axis of each array runs over the claim's content words."""

    found: Vectors  # how nearly each statement has the word, from 0 to 1
    weights: Vectors  # the largest is 1

    def share(self, statements: Sequence[int]) -> float:
        return float(self.found[list(statements)].max(axis=0) @ self.weights / self.weights.sum())

    def worst_gap(self, statements: Sequence[int]) -> float:
        """Says how much the weightiest word that these statements lack is missed."""
        return float(((1 - self.found[list(statements)].max(axis=0)) * self.weights).max())


def word_matches(claims: Sequence[str], statements: Sequence[str], embed: Embed) -> list[WordMatches]:
    """A word weighs most if it carries the claim's meaning and is rare in the answer.

    In `Trauma can cause back pain`, set against an answer on back pain, that word is `trauma`.
    """
    said = [_content_words(statement) for statement in statements]
    vocabulary = _distinct(word for its in said for word in its)
    place = {word: index for index, word in enumerate(vocabulary)}
    rows = [[place[word] for word in its] for its in said]
    asked = [_content_words(claim) for claim in claims]
    texts = _distinct([*vocabulary, *claims, *(word for its in asked for word in its)])
    vector_of = dict(zip(texts, embed(texts), strict=True))
    vectors, stems = np.array([vector_of[word] for word in vocabulary]), np.array([stem(word) for word in vocabulary])
    matches = []
    for claim, wanted in zip(claims, asked, strict=True):
        own = np.array([vector_of[word] for word in wanted])
        is_same = stems[:, None] == np.array([stem(word) for word in wanted])
        likeness = np.maximum(((vectors @ own.T - UNLIKE) / (ALIKE - UNLIKE)).clip(0, 1), is_same)
        uses = sum(is_same[row].any(axis=0) for row in rows)
        rarity = np.log((len(rows) + 1) / (uses + 0.5))
        weights = rarity * (own @ vector_of[claim]).clip(0.02, 1)
        matches.append(WordMatches(np.stack([likeness[row].max(axis=0) for row in rows]), weights / weights.max()))
    return matches


def _content_words(text: str) -> list[str]:
    return _distinct(word for word in words(in_plain_words(text)) if word not in stopwords()) or [text]


def _distinct(found: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(found))
