"""The heads that rate a physician's points, the merit that a second reward needs, and the rubrics that follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmarks.figures import Figure, mean, share
from tools.fitting.regression import auc, fit, folds
from tools.fitting.threads import Marked
from wardround.agents.ratings import Rating, with_meaning
from wardround.core.records.cases import Draft
from wardround.models.local.encoders import LocalModels
from wardround.models.local.heads import Features, Head
from wardround.rubrics.checks import FEWEST_CRITERIA
from wardround.rubrics.writers.embedded import write_embedded

USEFUL, KEY, DIRECT_ANSWER = 2, 3, 4  # grades
STRENGTH = 0.3
# The share of threads with a key point that keep a second reward. The other gates pass two thirds of the sound
# threads, and half of them must be released.
KEPT = 0.85


@dataclass(frozen=True)
class Example:
    key: str
    draft: Draft
    rows: list[Features]  # one for each piece of advice
    gradings: list[dict[str, int]]  # each point's grade by its text, from one labeller or two

    @classmethod
    def of(cls, draft: Draft, first: Marked, second: Marked | None, models: LocalModels) -> Self:
        gradings = [{said.text: int(label[0]) for said, label in each.points} for each in (first, second) if each]
        return cls(first.key, draft, with_meaning(draft, models), gradings)

    def grades(self, index: int) -> list[int]:
        text = self.draft.advice[index].text
        return [grading[text] for grading in self.gradings if text in grading]

    def first_with(self, grade: int) -> str | None:
        """The first labeller names the key points, and only the second the direct answer."""
        grading = self.gradings[-1 if grade == DIRECT_ANSWER else 0]
        return next((text for text, its in grading.items() if its == grade), None)


def graded_only(thread: Marked, models: LocalModels) -> Example:
    return Example.of(thread.draft, thread, None, models)


def fit_ratings(examples: Sequence[Example], further: Sequence[Example]) -> tuple[dict[str, Head], float, list[Figure]]:
    """Returns the heads, the threshold and the figures. The `further` threads are fitted on, and never measured."""
    ratings = _rated_out_of_fold(examples, further)
    grades = [each.grades(index)[0] for each in examples for index in range(len(each.rows))]
    figures = [
        auc("useful", [grade >= USEFUL for grade in grades], [each.useful for its in ratings for each in its]),
        auc("key", [grade >= KEY for grade in grades], [each.key for its in ratings for each in its]),
        *_rubrics(examples, ratings),
    ]
    return _heads([*examples, *further]), _threshold(examples, ratings), figures


def _heads(examples: Sequence[Example]) -> dict[str, Head]:
    """A point that two labellers graded counts half for each."""
    rows, grades, weights = zip(
        *(
            (row, grade, 1 / len(each.grades(index)))
            for each in examples
            for index, row in enumerate(each.rows)
            for grade in each.grades(index)
        ),
        strict=True,
    )
    least = {"useful": USEFUL, "key": KEY}
    return {name: fit(rows, [grade >= least[name] for grade in grades], STRENGTH, weights) for name in least}


def _rated_out_of_fold(examples: Sequence[Example], further: Sequence[Example]) -> list[list[Rating]]:
    """Rates each thread's points with heads that have not seen it."""
    ratings: list[list[Rating]] = [[] for _ in examples]
    for train, test in folds([each.key for each in examples]):
        heads = _heads([*(examples[i] for i in train), *further])
        for i in test:
            ratings[i] = [Rating(heads["useful"].chance(row), heads["key"].chance(row)) for row in examples[i].rows]
    return ratings


def _threshold(examples: Sequence[Example], ratings: Sequence[Sequence[Rating]]) -> float:
    """Returns the merit that the second best point reaches in the share `KEPT` of the threads with a key point."""
    seconds = [
        sorted([0.0, 0.0, *(rating.merit for rating in its)])[-2]
        for each, its in zip(examples, ratings, strict=True)
        if each.first_with(KEY)
    ]
    return round(float(np.quantile(seconds, 1 - KEPT)), 2)


def _rubrics(examples: Sequence[Example], ratings: Sequence[Sequence[Rating]]) -> Iterator[Figure]:
    """Writes each thread's rubric under a threshold that was chosen on the other folds."""
    found: dict[str, list[bool]] = defaultdict(list)
    sizes = []
    for train, test in folds([each.key for each in examples]):
        sure = _threshold([examples[i] for i in train], [ratings[i] for i in train])
        for example, its_ratings in ((examples[i], ratings[i]) for i in test):
            rubric = write_embedded(example.draft, its_ratings, sure=sure).criteria
            if example.first_with(KEY):
                found["Threads with a key point that get a rubric"].append(len(rubric) >= FEWEST_CRITERIA)
            if len(rubric) >= FEWEST_CRITERIA:
                rewarded = [int(each.basis[1:]) - 1 for each in rubric if each.points > 0 and each.basis]
                sizes.append(len(rewarded))
                for name, holds in _judged(example, rewarded):
                    found[name].append(holds)
    yield mean("Rewards in a rubric", sizes)
    yield from (share(name, found[name]) for name in sorted(found))


def _judged(example: Example, rewarded: Sequence[int]) -> Iterator[tuple[str, bool]]:
    texts, grades = [example.draft.advice[i].text for i in rewarded], [example.grades(i) for i in rewarded]
    for name, grade in {"first key point": KEY, "direct answer": DIRECT_ANSWER}.items():
        if wanted := example.first_with(grade):
            yield f"Rubrics that test the {name}", wanted in texts
    yield "Rubrics that reward filler, by the first labeller", any(its[0] < USEFUL for its in grades)
    yield "Rubrics that reward filler, by both", any(max(its) < USEFUL for its in grades)
    yield from (("Rewards that are filler, by the first labeller", its[0] < USEFUL) for its in grades)
