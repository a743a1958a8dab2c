"""Fitting a head, cross-validating it and saving it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.figures import Figure
from wardround.models.local.heads import Features, Head

ROOT = Path(__file__).parents[2]
FOLDS = 5
FEWEST_EXAMPLES = 3  # of a feature
LEAST_WEIGHT = 0.02


def fit(
    rows: Sequence[Features], truth: Sequence[bool], strength: float = 1.0, weights: Sequence[float] | None = None
) -> Head:
    """A larger `strength` regularises less. Rare features and tiny weights are left out."""
    seen = Counter(name for row in rows for name, value in row.items() if value)
    columns = DictVectorizer()
    matrix = columns.fit_transform([{k: v for k, v in row.items() if seen[k] >= FEWEST_EXAMPLES} for row in rows])
    model = LogisticRegression(C=strength, max_iter=2000).fit(matrix, truth, weights)
    named = zip(columns.feature_names_, model.coef_[0].tolist(), strict=True)
    kept = {name: round(weight, 2) for name, weight in named if abs(weight) >= LEAST_WEIGHT}
    return Head(round(float(model.intercept_[0]), 2), kept)


def folds(groups: Sequence[str]) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Returns the rows to fit on and to test on. A group is never on both sides."""
    return list(GroupKFold(FOLDS, shuffle=True, random_state=0).split(groups, groups=groups))


def out_of_fold(rows: Sequence[Features], truth: Sequence[bool], groups: Sequence[str], strength: float) -> list[float]:
    chances = [0.0] * len(rows)
    for train, test in folds(groups):
        head = fit([rows[i] for i in train], [truth[i] for i in train], strength)
        for i in test:
            chances[i] = head.chance(rows[i])
    return chances


def auc(head: str, truth: Sequence[bool], chances: Sequence[float]) -> Figure:
    return Figure(f"AUC of the head “{head}”", roc_auc_score(truth, chances), None, None, len(truth))


def save(heads: Mapping[str, Head], path: str) -> None:
    lines = [f"{json.dumps(name)}: {json.dumps(asdict(head), ensure_ascii=False)}" for name, head in heads.items()]
    (ROOT / path).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
