"""What the embedded grader measures of one claim and one answer. No measure grows with the whole answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from wardround.models.local.encoders import Entailment
from wardround.models.local.heads import Features
from wardround.models.local.inference_cache import Vectors
from wardround.rubrics.graders.statements import joined
from wardround.rubrics.graders.word_matches import WordMatches
from wardround.text.lexicon import coverage, cue, in_plain_words, specific_terms, terms, words
from wardround.text.negation import flipped_terms
from wardround.text.sentences import length_in_words
from wardround.text.values.quantities import quantities_in

CANDIDATES = 12
LEAST_COSINE, LEAST_SHARE = 0.3, 0.5
MOST_STATEMENTS, MOST_WORDS = 5, 55  # in a premise
LEAST_GAIN = 0.03  # the share of the claim that a third statement, or a later one, must add


@dataclass(frozen=True)
class Reading:
    claim: str
    premise: str  # the few statements of the answer that come nearest to the claim
    overlap: Features = field(default_factory=dict)
    is_verbatim: bool = False

    @property
    def is_unrelated(self) -> bool:
        return self.overlap.get("best cosine", 0) < LEAST_COSINE and self.overlap.get("share nearby", 0) < LEAST_SHARE

    def features(self, judged: Entailment) -> Features:
        neutral = max(1 - judged.entails - judged.contradicts, 1e-4)
        return {
            **self.overlap,
            "entails": judged.entails,
            "contradicts": judged.contradicts,
            "log odds of entailment": math.log(max(judged.entails, 1e-4) / neutral) / 4,
            "log odds of contradiction": math.log(max(judged.contradicts, 1e-4) / neutral) / 4,
        }


def read(claim: str, statements: Sequence[str], cosines: Vectors, matches: WordMatches) -> Reading:
    """`cosines` are those of the claim with each statement."""
    wanted, plain = in_plain_words(claim), [in_plain_words(statement) for statement in statements]
    shares = np.array([coverage(wanted, statement) for statement in plain])
    weighed = np.array([matches.share([index]) for index in range(len(statements))])
    nearest = np.argsort(-(cosines + 0.25 * shares + 0.5 * weighed), kind="stable")[:CANDIDATES].tolist()
    chosen = _covering(statements, cosines, matches, nearest)
    premise, near = " ".join(plain[i] for i in chosen), " ".join(plain[i] for i in nearest)
    named, numbers = specific_terms(wanted), {each.value for each in quantities_in(claim)}
    unnamed = named - specific_terms(near)
    overlap = {
        "best cosine": float(cosines.max()),
        "cosine of the premise": float(cosines[chosen].mean()),
        "share in the best statement": float(shares[nearest[0]]),
        "share in the premise": coverage(wanted, premise),
        "share nearby": coverage(wanted, near),
        "weighed share in the best statement": float(weighed[nearest[0]]),
        "weighed share in the premise": matches.share(chosen),
        "worst gap in the premise": matches.worst_gap(chosen),
        "clinical terms missing": math.log1p(len(unnamed)),
        "share of clinical terms missing": len(unnamed) / max(len(named), 1),
        "a number is missing": float(bool(numbers - {each.value for each in quantities_in(premise)})),
        "negation is flipped": float(bool(flipped_terms(wanted, plain[nearest[0]]))),
        "only the claim is negated": float(bool(cue("negation").search(claim)) and not cue("negation").search(premise)),
        "length of the claim": math.log1p(len(terms(wanted))),
    }
    return Reading(claim, joined([statements[i] for i in chosen]), overlap)


def _covering(statements: Sequence[str], cosines: Vectors, matches: WordMatches, nearest: Sequence[int]) -> list[int]:
    """Starts from the nearest statement, and adds those that say most of what is still unsaid."""
    chosen = [nearest[0]]
    while len(chosen) < MOST_STATEMENTS:
        gains = {
            index: matches.share([*chosen, index]) - matches.share(chosen)
            for index in nearest
            if index not in chosen
            and length_in_words(joined([statements[i] for i in sorted([*chosen, index])])) <= MOST_WORDS
        }
        if not (worthwhile := [index for index, gain in gains.items() if len(chosen) < 2 or gain >= LEAST_GAIN]):
            break
        chosen.append(max(worthwhile, key=lambda index: cosines[index] + 2 * gains[index]))
    return sorted(chosen)


def wording_of(criterion: str) -> Features:
    """Describes a criterion by its words and their pairs, outside any quoted point."""
    found = words(criterion.split("“")[0].replace("wrongly", "incorrectly").replace("错误地", " incorrectly "))
    return dict.fromkeys([*found, *map(" ".join, pairwise(found))], 1.0)
