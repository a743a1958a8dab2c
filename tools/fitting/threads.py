"""The public threads that `points.tsv` and `grades.tsv` label."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tools.fitting.labelled_files import key_of, marks_in, rows_of
from wardround.agents.screener.extraction import patients_side, said_by_physicians
from wardround.core.language import is_chinese
from wardround.core.records.cases import Draft, Statement
from wardround.sources.dumps.tables import Dump

# Each file, and whether all of its answers are physicians'.
DUMPS = {"icliniq.json": True, "askdocs.csv": False, "haodf.jsonl": False, "internal_medicine_gbk.csv": True}


@dataclass(frozen=True)
class Marked:
    key: str
    draft: Draft  # its advice is what is marked as such
    points: list[tuple[Statement, str]]

    @property
    def advice_labels(self) -> list[str]:
        return [label for _, label in self.points if label[0] != "0"]


@dataclass(frozen=True)
class Labelled(Marked):
    specialty: str
    codes: list[str]


def labelled_threads(data: Path) -> Iterator[Labelled]:
    rows = {key: rest for key, *rest in rows_of("points.tsv")}
    for each in _marked(data, {key: marks for key, (*_, marks) in rows.items()}):
        specialty, codes, _ = rows[each.key]
        yield Labelled(each.key, each.draft, each.points, specialty, codes.split())


def graded_threads(data: Path) -> Iterator[Marked]:
    """These are the labelled threads, graded a second time, and further Chinese ones."""
    return _marked(data, {row[0]: row[1] for row in rows_of("grades.tsv")})


def _marked(data: Path, cells: Mapping[str, str]) -> Iterator[Marked]:
    waiting = dict(cells)
    for file, verified in DUMPS.items():
        for thread in Dump(data / "threads" / file, "fitting", verified=verified).threads():
            if not thread.posts or (key := key_of(thread.posts[0].text)) not in waiting:
                continue
            labels = marks_in(waiting[key])
            points = [
                (said, labels[name]) for said in said_by_physicians(thread) if (name := key_of(said.quote)) in labels
            ]
            if len(points) >= len(labels) / 2:  # else it is a repost with other replies
                del waiting[key]
                draft = Draft(thread=thread, language="zh" if is_chinese(thread.posts[0].text) else "en")
                advice = [said for said, label in points if label[0] != "0"]
                yield Marked(key, patients_side(draft, advice).but(advice=tuple(advice)), points)
