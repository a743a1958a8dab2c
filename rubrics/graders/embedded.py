"""The grader that needs no key: a fitted head weighs what two small models and the words make of each criterion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from wardround.core.digests import digest
from wardround.core.language import is_chinese, language_of
from wardround.core.records.runs import Mark, Verdict
from wardround.core.versions import code_version
from wardround.models.client import Client
from wardround.models.local.encoders import Entailment, LocalModels
from wardround.models.local.heads import Features, Head, fitted_heads
from wardround.models.request import Request
from wardround.rubrics.claims import Claim, claim_of
from wardround.rubrics.graders.grading import Submission
from wardround.rubrics.graders.reading import Reading, read, wording_of
from wardround.rubrics.graders.statements import statements_of
from wardround.rubrics.graders.word_matches import word_matches

SAID = 0.5  # the chance from which a claim counts as said
CONTRADICTS = 0.9
FIRMLY_ENTAILED = Entailment(entails=0.98, contradicts=0.001)
_WEIGHED_ANEW_FOR_ERRORS = ("entails", "log odds of entailment", "log odds of contradiction", "share nearby")
# All that can alter a verdict.
_SOURCES = (
    *(
        f"rubrics/graders/{name}"
        for name in ("embedded.py", "reading.py", "statements.py", "word_matches.py", "fitted")
    ),
    *(f"text/{name}" for name in ("negation.py", "lexicon.py", "sentences.py", "values")),
    *(f"text/wordlists/{name}" for name in ("clinical.toml", "cues.toml", "stopwords.txt", "values.toml")),
    *(f"models/local/{name}.py" for name in ("conversion", "networks", "heads")),
    "rubrics/claims.py",
)


@dataclass(frozen=True)
class Examined:
    """What is known of one criterion in one answer."""

    criterion: str
    claim: Claim
    reading: Reading
    judged: Entailment

    @property
    def pair(self) -> tuple[str, str]:
        return self.reading.premise, self.reading.claim

    def features(self, error_head: Head) -> Features:
        """An answer is charged with an error only on firmer evidence, and the wording tells which criteria name one."""
        names_an_error = 0.0 if self.claim.if_absent else error_head.chance(wording_of(self.criterion))
        features = self.reading.features(self.judged)
        return {
            **features,
            **{f"{name}, for an error": names_an_error * features[name] for name in _WEIGHED_ANEW_FOR_ERRORS},
            "the criterion names an error": names_an_error,
            "the criterion names an omission": float(self.claim.if_absent),
        }

    def chance(self, heads: Mapping[str, Head]) -> float:
        """Returns the chance that the answer says the claim. No likeness of words outweighs a clear contradiction."""
        if self.reading.is_verbatim:
            return 1.0
        if not self.needs_entailment(heads) or self.judged.contradicts >= CONTRADICTS:
            return 0.0
        return self._weighed(heads)

    def needs_entailment(self, heads: Mapping[str, Head] | None) -> bool:
        """That model takes most of the time, so it is spared where even a firm entailment would not be enough."""
        if self.reading.is_verbatim or self.reading.is_unrelated:
            return False
        return heads is None or replace(self, judged=FIRMLY_ENTAILED)._weighed(heads) >= SAID

    def _weighed(self, heads: Mapping[str, Head]) -> float:
        return heads["is said"].chance(self.features(heads["names an error"]))

    def is_met(self, heads: Mapping[str, Head]) -> bool:
        return (self.chance(heads) >= SAID) != self.claim.if_absent


@dataclass
class EmbeddedGrader:
    models: LocalModels
    name = "embedded"
    backend = "embedded"
    clients: Sequence[Client] = ()

    @property
    def version(self) -> str:
        return f"fitted-{digest(code_version(*_SOURCES), self.models.embedded.model_dump(), length=8)}"

    def requests(self, submission: Submission) -> list[tuple[Client, Request]]:
        return []

    def grade(self, submission: Submission) -> list[Verdict]:
        answer, heads = submission.answer, fitted_heads(__package__, "grader")
        if len(answer) > 200 and language_of(answer) == "other":
            error = Verdict(Mark.ERROR, "The embedded grader reads only English and Chinese.")
            return [error] * len(submission.criteria)
        examined = self.examine(answer, submission.criteria, heads)
        return [Verdict.of(each.is_met(heads), _reason(each, heads)) for each in examined]

    def examine(self, answer: str, criteria: Sequence[str], heads: Mapping[str, Head] | None = None) -> list[Examined]:
        """Without `heads`, it measures all that any heads could need."""
        claims = [claim_of(criterion) for criterion in criteria]
        # The Chinese models are multilingual, so they also take an answer in the other language.
        language = "zh" if any(map(is_chinese, [answer, *criteria])) else "en"
        readings = self._readings(language, [claim.text for claim in claims], statements_of(answer))
        unjudged = [Examined(*each, Entailment(0, 0)) for each in zip(criteria, claims, readings, strict=True)]
        pairs = [each.pair for each in unjudged if each.needs_entailment(heads)]
        judged = dict(zip(pairs, self.models.entailment(language, pairs), strict=True))
        return [replace(each, judged=judged.get(each.pair, each.judged)) for each in unjudged]

    def _readings(self, language: str, claims: Sequence[str], statements: Sequence[str]) -> list[Reading]:
        """A claim that is one of the answer's statements needs no model."""
        own = {_bare(statement): statement for statement in statements}
        readings = {
            claim: Reading(claim, own.get(_bare(claim), ""), is_verbatim=_bare(claim) in own) for claim in claims
        }
        if statements and (unread := [claim for claim in readings if not readings[claim].is_verbatim]):
            cosines = self.models.similarities(language, unread, statements)
            matches = word_matches(unread, statements, partial(self.models.embed, language))
            for claim, its_cosines, its_matches in zip(unread, cosines, matches, strict=True):
                readings[claim] = read(claim, statements, its_cosines, its_matches)
        return [readings[claim] for claim in claims]


def _bare(statement: str) -> str:
    return statement.casefold().rstrip(".。!！")


def _reason(examined: Examined, heads: Mapping[str, Head]) -> str:
    if not examined.reading.premise:
        return "The answer is empty."
    chance = examined.chance(heads)
    return f"{'Said in' if chance >= SAID else 'Not said in'}: {examined.reading.premise} (chance {chance:.2f})"
