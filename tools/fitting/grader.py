"""The grader's heads, and how well they agree with each source of labels."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.figures import grouped_macro_f1
from tools.fitting.answers import Answer, Heads, Source, labelled_answers, on_our_rubrics
from tools.fitting.regression import fit, folds, save
from wardround.models.local.encoders import LocalModels
from wardround.rubrics.graders.embedded import EmbeddedGrader
from wardround.rubrics.graders.reading import wording_of

WEIGHTS = {Source.PHYSICIANS: 5.0}  # their labels are few


def heads_for(answers: Sequence[Answer]) -> Heads:
    rows = [
        (answer, *row) for answer in answers for row in zip(answer.examined, answer.points, answer.labels, strict=True)
    ]
    signs = {each.criterion: points < 0 for _, each, points, _ in rows if not each.claim.if_absent}
    error_head = fit(list(map(wording_of, signs)), list(signs.values()), strength=0.3)
    features, is_said, weights = zip(
        *(
            (each.features(error_head), is_met != each.claim.if_absent, WEIGHTS.get(answer.labelled_by, 1.0))
            for answer, each, _, is_met in rows
            if each.needs_entailment(None)
        ),
        strict=True,
    )
    return {"is said": fit(features, is_said, weights=weights), "names an error": error_head}


def unseen_heads(answers: Sequence[Answer]) -> dict[str, Heads]:
    """Returns, for each group, heads that were fitted without it."""
    found: dict[str, Heads] = {}
    for train, test in folds([each.group for each in answers]):
        found |= dict.fromkeys((answers[i].group for i in test), heads_for([answers[i] for i in train]))
    return found


def agreement(answers: Sequence[Answer], heads: Mapping[str, Heads]) -> Iterator[str]:
    rows = [
        (answer.group, answer.labelled_by, *row)
        for answer in answers
        for row in zip(answer.points, answer.labels, answer.verdicts(heads[answer.group]), strict=True)
    ]
    groups, sources, points, truth, ours = map(np.array, zip(*rows, strict=True))
    parts = {str(source): sources == source for source in dict.fromkeys(sources)}
    parts["gpt-4.1, on rewards"] = parts[Source.PUBLISHED] & (points > 0)
    parts["gpt-4.1, on penalties"] = parts[Source.PUBLISHED] & (points < 0)
    yield "| Against | Macro F1 | 95% interval | n | Met, by them | Met, by the grader |\n|---|---|---|---|---|---|"
    for name, part in parts.items():
        figure = grouped_macro_f1(name, truth[part].tolist(), ours[part].tolist(), groups[part].tolist())
        yield f"{figure} {truth[part].mean():.2f} | {ours[part].mean():.2f} |"


def scores(published: Sequence[Answer], ours: Sequence[Answer], heads: Mapping[str, Heads]) -> Iterator[str]:
    theirs = {(each.group, each.system): each.score(each.labels) for each in published}
    yield "| Rubrics | Answers | Pearson's r with gpt-4.1's score | Mean score | gpt-4.1's |\n|---|---|---|---|---|"
    for name, answers in {"Published": published, "Ours": ours}.items():
        own = [each.score(each.verdicts(heads[each.group])) for each in answers]
        other = [theirs[each.group, each.system] for each in answers]
        correlation = np.corrcoef(own, other)[0, 1]
        yield f"| {name} | {len(own)} | {correlation:.3f} | {np.mean(own):.3f} | {np.mean(other):.3f} |"
    cases, doublings = np.array([each.group for each in published]), np.log2([each.length for each in published])
    longer = doublings - np.array([doublings[cases == case].mean() for case in cases])
    own = [each.score(each.verdicts(heads[each.group])) for each in published]
    slopes = (longer @ side / (longer @ longer) for side in (own, list(theirs.values())))
    yield "\nWithin a case, twice the length adds {:.3f} to the score, and {:.3f} to gpt-4.1's.".format(*slopes)


def fit_grader(data: Path, models: LocalModels, verdicts_file: Path | None) -> Iterator[str]:
    grader = EmbeddedGrader(models)
    labelled = labelled_answers(data, grader)
    published = [each for each in labelled if each.labelled_by is Source.PUBLISHED]
    save(heads_for(labelled), "rubrics/graders/fitted/grader.json")
    heads = unseen_heads(labelled)
    if verdicts_file:
        rows = ({"case_id": int(a.group), "system": a.system, "met": a.verdicts(heads[a.group])} for a in published)
        verdicts_file.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    yield from agreement(labelled, heads)
    yield ""
    yield from scores(published, list(on_our_rubrics(data, grader)), heads)
