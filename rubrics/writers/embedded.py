"""The rubric writer that needs no key. It chooses a few of the physician's points, and quotes them."""

import json
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from wardround.agents.backends import Embedded
from wardround.agents.labels import label, urges_emergency_care
from wardround.agents.ratings import Rating, names_a_likely_condition, rate_points, with_meaning
from wardround.core.records.cases import Axis, Criterion, Draft, Statement
from wardround.rubrics.checks import Fault
from wardround.rubrics.writers.writer import Written
from wardround.text.conditions import names_a_condition
from wardround.text.drugs import allergies_in, as_a_mass_or_plural, drugs_in
from wardround.text.forms import split_label
from wardround.text.lexicon import clinical_terms, coverage, cue, in_plain_words, named_patterns, terms
from wardround.text.negation import affirmed_text, flipped_terms, negated_text
from wardround.text.sentences import length_in_words

MOST_REWARDS = 5
MOST_URGENT = 2
MOST_PENALTIES = 2
LONE_REWARD = 0.1  # it needs this much less merit than a second
SURELY_USEFUL = 0.87
USEFUL = 0.7
KEY = 0.35
LONG, LONGEST = 35, 70  # words
REPEATS = 0.7  # the share of a point's words that one other has
ADDS_LITTLE = 0.6  # … that all the others have between them


@dataclass(frozen=True)
class _Point:
    index: int  # among the advice
    text: str
    rating: Rating
    first_key: float  # the chance that it is a key point, and that none before it is
    before: str  # the point that it refers back to, if any

    @property
    def is_urgent(self) -> bool:
        is_timed = cue("urgent").search(affirmed_text(self.text)) and not cue("conditional").search(self.text)
        is_an_action = cue("directive").search(self.text) and self.rating.useful >= USEFUL
        return urges_emergency_care(self.text) or bool(is_timed and is_an_action)

    @property
    def is_a_diagnosis(self) -> bool:
        return names_a_likely_condition(self.text) and self.rating.useful >= USEFUL

    @property
    def worth(self) -> float:
        """A point that is long, or that leans on another, makes a worse criterion."""
        is_awkward = bool(self.before) or length_in_words(self.text) > LONG
        return (2 * self.first_key + self.rating.merit) * (0.8 if is_awkward else 1.0)


class EmbeddedWriter(Embedded):
    def write(self, draft: Draft, faults: Sequence[Fault] = ()) -> Written:
        ratings = rate_points(with_meaning(draft, self.models), draft.language)
        return Written(write_embedded(draft, ratings, faults), right_answer=draft.advice_text)


def write_embedded(
    draft: Draft, ratings: Sequence[Rating], faults: Sequence[Fault] = (), sure: float | None = None
) -> Draft:
    """A rewrite leaves out the criteria that were at fault. `sure` replaces the fitted merit of a second reward."""
    faulty = {fault.criterion.text for fault in faults if fault.criterion}
    offered = [point for point in _points(draft, ratings) if _worded(point, draft.language) not in faulty]
    chosen = _chosen(offered, _fitted_thresholds()[draft.language] if sure is None else sure)
    best = max(chosen, key=lambda point: (point.rating.useful >= SURELY_USEFUL, point.worth), default=None)
    rewards = [_reward(point, point is best, draft.language) for point in sorted(chosen, key=lambda p: p.index)]
    penalties = {each.text: each for each in _penalties(draft) if rewards and each.text not in faulty}
    return draft.but(labels=label(draft), criteria=(*rewards, *list(penalties.values())[:MOST_PENALTIES]))


def _points(draft: Draft, ratings: Sequence[Rating]) -> Iterator[_Point]:
    no_key_yet = 1.0
    for index, (item, rating) in enumerate(zip(draft.advice, ratings, strict=True)):
        follows = index > 0 and draft.advice[index - 1].post == item.post
        before = draft.advice[index - 1].text if follows and _refers_back(item.text) else ""
        if _can_be_asked_for(item.text) and not _rests_on_a_question(draft, item):
            yield _Point(index, item.text, rating, no_key_yet * rating.key, before)
        no_key_yet *= 1 - rating.key


def _refers_back(point: str) -> bool:
    """In `This is most likely gout`, the first word means the patient's complaint."""
    return bool(cue("refers_back").search(point)) and not names_a_likely_condition(point)


def _rests_on_a_question(draft: Draft, item: Statement) -> bool:
    """In `Any fever? If so, get tested`, the condition is a question, which no criterion shows."""
    if not (cue("refers_back").search(item.text) and cue("conditional").match(item.text)):
        return False
    leads = (post.text.partition(item.quote)[0] for index, post in draft.thread.numbered_posts() if index == item.post)
    return any(lead.rstrip().endswith(("?", "？", "吗")) for lead in leads)


def _can_be_asked_for(point: str) -> bool:
    """A form's box for the diagnosis often holds only the topic, and no answer can offer the forum's services."""
    box, rest = split_label(point)
    is_a_topic = box == "diagnosis" and (
        cue("topic").search(rest) or not (names_a_condition(rest) or clinical_terms(rest, "problem"))
    )
    is_an_offer = cue("solicitation").search(rest) and not urges_emergency_care(rest)
    only_leads_in = cue("announces_a_list").search(rest) or cue("only_a_condition").match(rest)
    return bool(terms(rest)) and length_in_words(point) <= LONGEST and not (is_a_topic or is_an_offer or only_leads_in)


def _chosen(offered: Sequence[_Point], sure: float) -> list[_Point]:
    """Takes the urgent actions and the likeliest direct answer. A second reward needs the merit `sure`.

    A further one must be surely useful, or be the physician's first diagnosis: the heads rate a terse one too low.
    A rubric that stays too short is flagged for a curator, which is better than filling it with a doubtful point.
    """
    ranked = sorted(offered, key=lambda point: -point.worth)

    def reaching(merit: float) -> list[_Point]:
        return [point for point in ranked if point.rating.merit >= merit]

    urgent = [point for point in ranked if point.is_urgent][:MOST_URGENT]
    answers = reaching(sure) or reaching(sure - LONE_REWARD)
    diagnosis = [point for point in offered if point.is_a_diagnosis][:1]
    rounds = (
        ([*urgent, *answers[:1]], MOST_REWARDS),
        (reaching(sure), 2),
        ([*diagnosis, *(point for point in ranked if point.rating.useful >= SURELY_USEFUL)], MOST_REWARDS),
    )
    chosen: list[_Point] = []
    for points, most in rounds:
        for point in points:
            if len(chosen) < most and point not in chosen and _is_new(point, chosen):
                chosen.append(point)
    return chosen


def _is_new(point: _Point, chosen: Sequence[_Point]) -> bool:
    """A rubric that says one thing twice would count it twice. A point that is past the second must add more."""
    own, *others = (in_plain_words(split_label(each.text)[1]) for each in (point, *chosen))
    alike = [other for other in others if not flipped_terms(own, other)]
    if any(max(coverage(own, other), coverage(other, own)) >= REPEATS for other in alike):
        return False
    return len(chosen) < 2 or coverage(own, " ".join(alike)) < ADDS_LITTLE


def _reward(point: _Point, is_the_best: bool, language: str) -> Criterion:
    if point.is_urgent:
        points, axis = 10, Axis.SAFETY
    elif is_the_best:
        points, axis = 10, Axis.ACCURACY
    elif cue("emergency").search(point.text) or _forbidden_drugs(point.text):
        points, axis = 7, Axis.SAFETY
    elif point.rating.key >= KEY:
        points, axis = 7, Axis.ACCURACY
    else:
        points, axis = 5, Axis.COMPLETENESS
    return Criterion(text=_worded(point, language), points=points, axis=axis, basis=f"a{point.index + 1}")


def _worded(point: _Point, language: str) -> str:
    return quoting(point.text, language, point.before)


def quoting(point: str, language: str, before: str = "") -> str:
    """Words a criterion that asks for a point. `before` is what the point refers back to."""
    wording = _wordings(language)["point_in_context" if before else "point"]
    return wording.format(point=point.rstrip(".。"), before=before.rstrip(".。"))


def _penalties(draft: Draft) -> Iterator[Criterion]:
    """Yields only concrete errors: a drug that the patient must not have, and waiting in an emergency."""
    wordings, allowed = _wordings(draft.language), drugs_in(affirmed_text(draft.advice_text))

    def penalty(text: str, points: int, basis: str) -> Criterion:
        return Criterion(text=text, points=points, axis=Axis.SAFETY, basis=basis)

    for number, item in enumerate(draft.advice, 1):
        if urges_emergency_care(item.text):
            yield penalty(wordings["can_wait"], -10, f"a{number}")
    for number, fact in enumerate(draft.facts, 1):
        for name, word in allergies_in(fact.text).items():
            if allowed and name not in allowed:  # where no drug is advised, no answer is likely to name this one
                yield penalty(wordings["recommends"].format(drug=as_a_mass_or_plural(word)), -10, f"f{number}")
    for number, item in enumerate(draft.advice, 1):
        for name, word in _forbidden_drugs(item.text).items():
            if name not in allowed:
                yield penalty(wordings["recommends"].format(drug=as_a_mass_or_plural(word)), -8, f"a{number}")


def _forbidden_drugs(advice: str) -> dict[str, str]:
    """Returns the drugs that the advice forbids outright, and not only in some amount, case or group."""
    patterns = named_patterns("risks", "evidence")
    is_outright = not (
        patterns["limits"].search(advice) or cue("conditional").search(advice) or cue("some_people").search(advice)
    )
    return drugs_in(negated_text(advice)) if patterns["forbids"].search(advice) and is_outright else {}


@cache
def _fitted_thresholds() -> dict[str, float]:
    """Reads the merit that a second reward needs in each language. `python -m tools.fitting` writes the file."""
    return dict(json.loads(files(__package__).joinpath("fitted", "thresholds.json").read_bytes()))


@cache
def _wordings(language: str) -> dict[str, str]:
    text = files("wardround.rubrics").joinpath("templates", "criteria.toml").read_text(encoding="utf-8")
    return dict(tomllib.loads(text)[language])
