"""The heads that tell a physician's advice from other talk, and that find its risks."""

import json
from collections.abc import Callable, Iterator, Sequence

from tools.fitting.ratings import Example, fit_ratings, graded_only
from tools.fitting.regression import ROOT, auc, fit, out_of_fold, save
from tools.fitting.threads import Labelled, Marked
from wardround.agents.ratings import case_features, wording_features
from wardround.agents.screener.extraction import with_advice
from wardround.models.local.encoders import LocalModels

# The features that each head sees, what it says of a point's label, and its strength.
HEADS: dict[str, tuple[str, Callable[[str], bool], float]] = {
    "advice": ("wording", lambda label: label[0] != "0", 3.0),
    "prescribes": ("case", lambda label: "d" in label, 5.0),
    "reassures": ("case", lambda label: "r" in label, 5.0),
}


def fit_points(threads: Sequence[Labelled], graded: Sequence[Marked], models: LocalModels) -> Iterator[str]:
    thresholds = {}
    for language in ("en", "zh"):
        own = [each for each in threads if each.draft.language == language]
        described = {
            "wording": [(wording_features(said.text), label, t.key) for t in own for said, label in t.points],
            "case": [(*pair, t.key) for t in own for pair in zip(case_features(t.draft), t.advice_labels, strict=True)],
        }
        heads, chances = {}, {}
        yield f"| Cross-validated, {language} | Value | 95% interval | n |\n|---|---|---|---|"
        for name, (kind, says, strength) in HEADS.items():
            rows, labels, groups = zip(*described[kind], strict=True)
            truth = list(map(says, labels))
            heads[name] = fit(rows, truth, strength)
            chances[name] = out_of_fold(rows, truth, groups, strength)
            yield str(auc(name, truth, chances[name]))
        second = {each.key: each for each in graded if each.draft.language == language}
        of_advice, examples = iter(chances["advice"]), []
        for thread in own:  # the writer meets each thread with the mistakes of a Screener that has not seen it
            draft = with_advice(thread.draft, [(said, next(of_advice)) for said, _ in thread.points])
            examples.append(Example.of(draft, thread, second.pop(thread.key, None), models))
        further = [graded_only(each, models) for each in second.values()]
        rating_heads, thresholds[language], figures = fit_ratings(examples, further)
        save(heads | rating_heads, f"agents/fitted/points_{language}.json")
        yield from map(str, figures)
        yield ""
    (ROOT / "rubrics/writers/fitted/thresholds.json").write_text(json.dumps(thresholds) + "\n", encoding="utf-8")
