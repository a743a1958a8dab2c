"""Cutting a physician's post into points: verbatim pieces that each say one thing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wardround.core.language import is_chinese
from wardround.text.forms import fields, shown_label
from wardround.text.lexicon import cue
from wardround.text.sentences import clause_spans, length_in_words, sentences

LONGEST_NAME = 8  # words, of a diagnosis or a test in a form
LONGEST_ENGLISH_POINT = 25  # words, past which a point ends at a semicolon
LONG_CHINESE_POINT = 45  # characters, past which a point ends at the next piece of advice
LONGEST_CHINESE_POINT = 90  # … at the next clause that leans on no other


@dataclass(frozen=True)
class Point:
    quote: str
    label: str = ""  # says that the quote stood in a form's box for a diagnosis or a test


def points_in(post: str) -> Iterator[Point]:
    """Yields courtesies and questions too, since a model tells those from advice."""
    language = "zh" if is_chinese(post) else "en"
    for field in fields(post):
        if field.kind in ("ignored", "fact"):
            continue
        is_in_the_box = field.kind in ("diagnosis", "tests")
        for sentence in map(without_greeting, sentences(field.value)):
            is_in_the_box = is_in_the_box and _is_a_name(sentence)
            if is_in_the_box:
                yield Point(sentence, shown_label(field.kind, language))
            else:
                pieces = _chinese_points(sentence) if language == "zh" else _english_points(sentence)
                yield from map(Point, filter(None, map(without_lead_in, pieces)))


def without_lead_in(text: str) -> str:
    while (match := cue("lead_in").match(text)) and match.end():
        text = text[match.end() :]
    return re.sub("，(?:但是?|所以|而且|另外|此外|除此之外)$", "", text)


def without_greeting(text: str) -> str:
    """Also cuts a bullet or a list's number."""
    while (match := cue("greeting").match(text)) and match.end():
        text = text[match.end() :]
    return re.sub(r"^(?:[^\w\[（(]|\d{1,2}[.)）、](?!\d)|\(\d{1,2}\) |\(?[a-h]\) )+", "", text)


def _is_a_name(text: str) -> bool:
    is_a_sentence = cue("directive").search(text) or cue("question").search(text.rstrip("？?")) or _is_chat(text[:-1])
    return 0 < length_in_words(text) <= LONGEST_NAME and not is_a_sentence and "，" not in text


def _english_points(sentence: str) -> Iterator[str]:
    """A long sentence with semicolons is most often a list. It stays whole if its lead-in turns the items round."""
    items = [item.strip() for item in re.findall(r"(?:\([^()]*\)|[^;])+", sentence)] or [sentence]
    lead_in, colon, _ = items[0].partition(":")
    is_governed = colon and (cue("negation").search(lead_in) or cue("conditional").search(lead_in))
    if length_in_words(sentence) <= LONGEST_ENGLISH_POINT or is_governed:
        items = [sentence]
    return map(without_greeting, items)


def _chinese_points(sentence: str) -> Iterator[str]:
    """A Chinese sentence runs on over many commas. A point is a clause, with those that lean on it."""
    start = end = 0
    for left, right in clause_spans(sentence):
        clause = without_greeting(sentence[left:right])
        if not clause:
            continue
        if end == 0 or _begins_a_point(clause, sentence[start:end]):
            if end:
                yield sentence[start:end]
            start = right - len(clause)
        end = right
    if end:
        yield sentence[start:end]


def _begins_a_point(clause: str, before: str) -> bool:
    last_clause = before[clause_spans(before)[-1][0] :]
    if _is_chat(clause) or _is_chat(last_clause):
        return True
    if cue("leads_on").search(last_clause) or cue("leans_back").search(clause):
        return False
    if len(before) > LONGEST_CHINESE_POINT:
        return True
    advises_anew = len(before) > LONG_CHINESE_POINT and bool(cue("directive").search(clause))
    if cue("conditional").search(before) and not cue("conditional").search(clause):
        return advises_anew and bool(cue("directive").search(before))
    begins_anew = _has_a_point(clause) or bool(cue("leads_on").search(clause))
    return (_has_a_point(before) and begins_anew) or advises_anew


def _is_chat(clause: str) -> bool:
    return any(cue(name).search(clause) for name in ("pleasantry", "solicitation")) or clause.endswith(
        ("？", "?", "吗")
    )


def _has_a_point(text: str) -> bool:
    return len(text) >= 5 and bool(cue("directive").search(text) or cue("assessment").search(text))
