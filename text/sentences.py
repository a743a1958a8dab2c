"""Cutting text into sentences and clauses. Every piece is a verbatim part of the text."""

import re

from wardround.core.language import HANZI

_SENTENCE_END = re.compile(
    r"""[。！？]+[”）)]?|\n|(?<![!?])[!?]++(?=\s|$|[^\x00-\x7f]|[A-Z])
    |(?<=[\u3400-\u9fff])\.(?!\d)\.*
    |(?<!\.)\.++["')]?(?=\s|$)(?!(?<=\d\.)\ \d)  # some sites print 0.3 as "0. 3"
    |(?<=[a-z]{2})\.(?=[A-Z](?:[a-z]|\s))""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:dr|mr|mrs|ms|prof|st|vs|approx|tab|cap|inj|syp|e\.? ?g|i\.? ?e|b\.d|o\.d|[ehsc])"
    r"|(?:^\W*|; )\d{1,2}|: 1)\.$",  # the numbers of a list
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[，；;]|,(?!\d{3})|(?<=[\u3400-\u9fff])[ \u3000]+(?=[\u3400-\u9fff])")

Span = tuple[int, int]


def sentence_spans(text: str) -> list[Span]:
    spans, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        if end[0] == "." and _ABBREVIATION.search(text[max(start, end.end() - 12) : end.end()].lstrip()):
            continue
        spans.append((start, end.end()))
        start = end.end()
    return _trimmed(text, [*spans, (start, len(text))])


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def clause_spans(sentence: str) -> list[Span]:
    spans, start = [], 0
    for end in _CLAUSE_END.finditer(sentence):
        spans.append((start, end.start()))
        start = end.end()
    return _trimmed(sentence, [*spans, (start, len(sentence))])


def clauses(sentence: str) -> list[str]:
    return [sentence[start:end] for start, end in clause_spans(sentence)]


def _trimmed(text: str, spans: list[Span]) -> list[Span]:
    kept = []
    for start, end in spans:
        piece = text[start:end]
        if any(character.isalnum() for character in piece):
            kept.append((start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())))
    return kept


def length_in_words(text: str) -> float:
    """Counts the words. A Chinese word has about 1.7 characters."""
    characters = len(HANZI.findall(text))
    return characters / 1.7 if characters else len(text.split())


def mend_decimals(text: str) -> str:
    """Some sites print 0.05 as `0. 05`."""
    return re.sub(r"(?<![\d.])(0|\d(?=\. \d+ ?(?:mg|mcg|ml|%|percent|[ap]m)))\. (?=\d)", r"\1.", text)
