"""A case's specialty, theme, ICD-10 codes, age band and sex, from its words."""

import math
import re

from wardround.agents.diagnoses import diagnoses
from wardround.core.once import once
from wardround.core.records.cases import Draft, Labels, Role, Theme
from wardround.models.local.heads import Features, fitted_heads
from wardround.text.lexicon import cue, specific_terms, wordlist
from wardround.text.negation import affirmed_text, negated_text
from wardround.text.sentences import clauses, sentences

# What labels and ratings rest on, beside `text`.
SOURCES = ("agents/labels.py", "agents/diagnoses.py", "agents/ratings.py", "agents/fitted")
MOST_CODES = 4
LEAST_CHANCE_OF_SPECIALTY = 0.3
_AGE_BANDS = ((1, "under 1"), (12, "1-11"), (18, "12-17"), (40, "18-39"), (65, "40-64"), (121, "65 and over"))
CHILD_BANDS = ("under 1", "1-11", "12-17")
AGE_BANDS = [name for _, name in _AGE_BANDS]
_AGE = re.compile(
    r"""(?P<months>\d{1,2})[ -]*(?:months?[ -]old|个月大|月龄)|(?:宝宝|孩子|婴儿)(?P<baby>\d{1,2})个多?月
    |(?P<newborn>\d{1,2})[ -]*(?:weeks?|days?)[ -]old\ (?:baby|son|daughter|boy|girl|infant)
    |(?<!was\ )(?<!was\ a\ )(?<![\d.])(?P<years>\d{1,3})(?:\.\d)?[ -]*
        (?:(?:years?|yrs?)[ -]*(?:old|of\ age)|y/?o\b|周?岁(?!时|的时候|得|那年)|(?-i:[MF])\b(?<!\d{3}F)(?<!9\dF))
    |(?:\bi\ am|\bi'm|\bage\ is|\baged?:?|\b(?:he|she)\ is)\ (?P<bare>\d{1,2})
        (?=[,.]\D|\ and\b|\ now\b|\ years?\b(?!\ (?:into|post|sober))|\.?$)""",
    re.IGNORECASE | re.VERBOSE,
)
_SEX = {
    "female": r"\b(?:old|yo|am an?|i'm an?|\d,?) (?:\w+ )?(?:female|woman|girl|lady)\b|\b[1-8]\d ?(?-i:F)\b"
    r"|\bmy (?:periods?|menses|uterus|vagina|ovar\w+)\b|\bi am (?:\w+ \w+ )?pregnant"
    r"|(?<![子儿男])女[，,。性\d ]|已怀孕|我.{0,4}月经",
    "male": r"\b(?:old|yo|am an?|i'm an?|\d,?) (?:\w+ )?(?:male|man|boy|guy)\b|\b\d\d ?(?-i:M)\b"
    r"|\bmy (?:penis|testicles?|scrotum|foreskin|prostate)\b|男[，,。性\d ]",
}
_RELATIVE = {
    "female": r"^\W*my (?:[\w-]+ ){0,3}(?:daughter|wife|mother|mom|mum|sister|girlfriend|grandmother)\b"
    r"|^我?的?(?:女儿|妈|母亲|老婆|妻子|奶奶|外婆)",
    "male": r"^\W*my (?:[\w-]+ ){0,3}(?:son|husband|father|dad|brother|boyfriend|grandfather)\b"
    r"|^我?的?(?:儿子|爸|父亲|老公|丈夫|爷爷|外公)",
}


def specialties() -> list[str]:
    return list(wordlist("specialties"))


@once
def _specialty_words() -> dict[str, re.Pattern[str]]:
    return {name: re.compile(rf"(?<![a-z])(?:{words})") for name, words in wordlist("specialties").items()}


def label(draft: Draft) -> Labels:
    return label_text(draft.narrative, draft.query, draft.advice_text, draft.thread.text_by(Role.PHYSICIAN))


def label_text(narrative: str, query: str, advice: str, replies: str = "") -> Labels:
    """Leaves out a label that is unsure. `replies` is all that the physicians wrote, if that is known."""
    head = fitted_heads(__package__, "labels")["is the specialty"]
    described = specialty_candidates(narrative, query, replies or advice)
    best = max(described, key=lambda name: head.logit(described[name]))
    return Labels(
        specialty=best if head.chance(described[best]) >= LEAST_CHANCE_OF_SPECIALTY else None,
        theme=theme(advice, replies),
        icd10=diagnoses(narrative, query, advice)[:MOST_CODES],
        age_band=age_band(narrative),
        sex=sex(narrative),
    )


def specialty_candidates(narrative: str, query: str, replies: str) -> dict[str, Features]:
    """Describes how well each specialty fits: by its listed words in each part of the case, and by the case's terms."""
    parts = {"query": query.lower(), "narrative": affirmed_text(narrative).lower(), "replies": replies.lower()}
    hits = {
        name: {part: words.findall(text) for part, text in parts.items()} for name, words in _specialty_words().items()
    }
    totals = {part: sum(len(own[part]) for own in hits.values()) for part in parts}
    named = specific_terms(f"{query} {parts['narrative']}", "problem", "body")
    is_young = age_band(narrative) in CHILD_BANDS[:2]
    described: dict[str, Features] = {}
    for name, own in hits.items():
        features = {f"[{name}]": 1.0, f"[{name}, young child]": 1.5 if is_young else 0.0}
        for part, found in own.items():
            features[f"[distinct words in {part}]"] = math.log1p(len(set(found)))
            features[f"[share of words in {part}]"] = 3 * len(found) / (totals[part] + 1)
        described[name] = features | {f"{name}: {term}": 0.5 for term in named}
    return described


def specialty(subject: str, rest: str, band: str | None) -> str:
    """Names a specialty for any text, such as an exam's question, by its listed words. The subject counts double."""
    subject, rest = subject.lower(), rest.lower()

    def weight(name: str, pattern: re.Pattern[str]) -> float:
        hits = pattern.findall(rest)
        is_for_the_age = name == "Paediatrics" and band in CHILD_BANDS[:2]
        return 2 * len(pattern.findall(subject)) + len(set(hits)) + 0.3 * len(hits) + (5 if is_for_the_age else 0)

    weights = {name: weight(name, pattern) for name, pattern in _specialty_words().items()}
    best = max(weights, key=weights.__getitem__)
    return best if weights[best] else "General practice"


def urges_emergency_care(sentence: str) -> bool:
    """Now, and not only if things get worse."""
    is_urged = any(cue("emergency").search(affirmed_text(clause)) for clause in clauses(sentence))
    return is_urged and not cue("conditional").search(sentence)


def denies_emergency_care(sentence: str) -> bool:
    return any(cue("emergency").search(negated_text(clause)) for clause in clauses(sentence))


def theme(advice: str, replies: str) -> Theme:
    points = [item for sentence in sentences(advice) for item in re.split(r"; (?=\d{1,2}\. )", sentence)]
    asked = sum(bool(cue("question").search(sentence)) for sentence in sentences(replies))
    hedged = sum(bool(cue("hedge").search(point)) for point in points)
    if any(map(urges_emergency_care, points)):
        return Theme.EMERGENCY
    if asked >= 3 and asked >= len(points):
        return Theme.CONTEXT
    if hedged >= max(1, len(points) / 3):
        return Theme.UNCERTAINTY
    return Theme.DEPTH if len(points) >= 9 else Theme.COMMUNICATION


def ages_in(narrative: str) -> list[float]:
    """Returns each age that the narrative gives, in years."""
    return [
        int(match["years"] or match["bare"] or 0) + int(match["months"] or match["baby"] or 0) / 12
        for match in _AGE.finditer(narrative)
    ]


def age_band(narrative: str) -> str | None:
    """None where two people's ages fall in different bands."""
    bands = {next((band for below, band in _AGE_BANDS if years < below), None) for years in ages_in(narrative)}
    return bands.pop() if len(bands) == 1 else None


def sex(narrative: str) -> str | None:
    """A narrative that opens with a relative is about that relative."""
    for patterns in (_RELATIVE, _SEX):
        found = [name for name, pattern in patterns.items() if re.search(pattern, narrative, re.IGNORECASE)]
        if found:
            return found[0] if len(found) == 1 else None
    return None
