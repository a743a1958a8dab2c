"""The labelled answers that the grader is fitted on, as the grader reads them."""

import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.quality.bench import draft_of, exchange
from tools.fitting.labelled_files import key_of, lines_of, marks_in, rows_of
from wardround.agents.screener.extraction import extract
from wardround.core.progress import track
from wardround.core.records.cases import Draft
from wardround.models.local.heads import Head
from wardround.rubrics.checks import FEWEST_CRITERIA
from wardround.rubrics.graders.embedded import EmbeddedGrader, Examined
from wardround.rubrics.writers.embedded import EmbeddedWriter, quoting

Heads = Mapping[str, Head]


class Source(StrEnum):
    PHYSICIANS = "Physicians, on K-QA"
    PUBLISHED = "gpt-4.1, on LiveMedBench"
    QUOTED_POINTS = "A model, on quoted points"
    SHORT_ANSWERS = "A model, on K-QA's other questions"
    CHINESE = "A model, on invented Chinese answers"
    OUR_RUBRICS = "Nobody"


@dataclass(frozen=True)
class Answer:
    """An answer, read against a rubric."""

    labelled_by: Source
    group: str  # its case or question, which is never split between folds
    examined: Sequence[Examined]
    points: Sequence[float]
    labels: Sequence[bool] = ()  # whether each criterion is met
    system: str = ""  # only in LiveMedBench
    length: int = 0

    def verdicts(self, heads: Heads) -> list[bool]:
        return [each.is_met(heads) for each in self.examined]

    def score(self, verdicts: Sequence[bool]) -> float:
        return float(np.clip(np.dot(self.points, verdicts) / np.clip(self.points, 0, None).sum(), 0, 1))


def labelled_answers(data: Path, grader: EmbeddedGrader) -> list[Answer]:
    return [
        *_by_physicians(data, grader),
        *_on_published_rubrics(data, grader),
        *_on_quoted_points(data, grader),
        *_short_answers(data, grader),
        *_in_chinese(grader),
    ]


def on_our_rubrics(data: Path, grader: EmbeddedGrader) -> Iterator[Answer]:
    """The embedded writer makes each rubric from the case's advice. A case that gives it none is left out."""
    writer = EmbeddedWriter(grader.models)
    rubrics = {key: writer.write(_screened(case)).draft.criteria for key, case in _cases(data).items()}
    for graded, case in _graded(data):
        if len(rubric := rubrics[case["case_id"]]) >= FEWEST_CRITERIA:
            examined = grader.examine(graded["answer"], [each.text for each in rubric])
            points = [each.points for each in rubric]
            yield Answer(Source.OUR_RUBRICS, str(case["case_id"]), examined, points, system=graded["system"])


def _by_physicians(data: Path, grader: EmbeddedGrader) -> Iterator[Answer]:
    with (data / "grading" / "kqa_physician_labels.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            examined = grader.examine(row["answer"], [row["claim"]])
            yield Answer(Source.PHYSICIANS, row["Question"], examined, [1], [row["majority_label"] == "Entailment"])


def _on_published_rubrics(data: Path, grader: EmbeddedGrader) -> Iterator[Answer]:
    for graded, case in _graded(data):
        answer, rubric, group = graded["answer"], case["rubric_items"], str(case["case_id"])
        examined = grader.examine(answer, [item["criterion"] for item in rubric])
        points = [item["points"] for item in rubric]
        yield Answer(Source.PUBLISHED, group, examined, points, graded["met"], graded["system"], len(answer))


def _on_quoted_points(data: Path, grader: EmbeddedGrader) -> Iterator[Answer]:
    labelled = {(case, system): marks_in(cell) for case, system, cell in rows_of("quoted_points.tsv")}
    for graded, case in _graded(data):
        if marks := labelled.get((group := str(case["case_id"]), graded["system"])):
            advice = [item for item in _screened(case).advice if key_of(item.quote) in marks]
            examined = grader.examine(graded["answer"], [quoting(item.text, "en") for item in advice])
            labels = [marks[key_of(item.quote)] == "1" for item in advice]
            yield Answer(Source.QUOTED_POINTS, group, examined, [1] * len(labels), labels, graded["system"])


def _short_answers(data: Path, grader: EmbeddedGrader) -> Iterator[Answer]:
    lines = (data / "grading" / "kqa_expert_statements.jsonl").read_bytes().splitlines()
    questions = {key_of(row["Question"]): row for row in map(json.loads, lines)}
    for key, marks, answer in rows_of("short_answers.tsv"):
        claims = [claim.strip() for claim in questions[key]["Must_have"] + questions[key]["Nice_to_have"]]
        labels = {claim: mark == "1" for claim, mark in zip(claims, marks, strict=True) if claim}
        examined = grader.examine(answer, list(labels))
        yield Answer(Source.SHORT_ANSWERS, key, examined, [1] * len(labels), list(labels.values()))


def _in_chinese(grader: EmbeddedGrader) -> Iterator[Answer]:
    for row in map(json.loads, lines_of("invented_answers_zh.txt")):
        texts, points, labels = ([each[name] for each in row["criteria"]] for name in ("text", "points", "met"))
        yield Answer(Source.CHINESE, row["question"], grader.examine(row["answer"], texts), points, labels)


def _cases(data: Path) -> dict[int, dict[str, Any]]:
    return {case["case_id"]: case for case in json.loads((data / "livemedbench" / "cases.json").read_bytes())}


def _graded(data: Path) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yields each of LiveMedBench's graded answers, with its case."""
    cases = _cases(data)
    lines = (data / "livemedbench" / "graded_answers.jsonl").read_bytes().splitlines()
    for graded in track(map(json.loads, lines), "Reading answers", len(lines)):
        yield graded, cases[graded["case_id"]]


def _screened(case: dict[str, Any]) -> Draft:
    return extract(draft_of(exchange(f"{case['narrative']} {case['core_request']}", case["doctor_advice"])))
