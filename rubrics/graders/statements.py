"""Cutting an answer into statements that can each be read alone."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from wardround.core.language import is_chinese
from wardround.text.sentences import clauses, sentences

LONGEST = {"en": 450, "zh": 80}  # characters


def statements_of(answer: str) -> list[str]:
    """Returns the sentences without Markdown. A list item gets its lead-in, since `Avoid:` turns `alcohol` round."""
    found: list[str] = []
    lead_ins: list[str] = []  # of the lists that are open
    next_lead_in, opened_by = "", ""
    for token in MarkdownIt(options_update={"html": False}).parse(re.sub(r"(?m)^([ \t]*)[•·] ?", r"\1- ", answer)):
        if token.type.endswith("list_open"):
            if next_lead_in and found[-1].rstrip(":：") == next_lead_in:
                found.pop()  # each item says it
            lead_ins.append(next_lead_in or "".join(lead_ins[-1:]))
        elif token.type.endswith("list_close"):
            lead_ins.pop()
            next_lead_in = ""
        elif token.nesting == 1:
            opened_by = token.type
        elif pieces := sentences(_plain(token)):
            leads_in = opened_by == "heading_open" or pieces[-1].endswith((":", "："))
            next_lead_in = pieces[-1].rstrip(":：") if leads_in else ""
            if lead_ins and lead_ins[-1]:
                pieces[0] = f"{lead_ins[-1]}: {pieces[0]}"
            found += [part for piece in pieces for part in _shortened(piece)]
    return list(dict.fromkeys(map(_closed, found)))


def joined(statements: Sequence[str]) -> str:
    """Puts statements in a row. Items of one list share their lead-in again, which leaves room for more of them."""
    parts: list[str] = []
    shared = None
    for statement in statements:
        lead_in, colon, item = statement.partition(": ")
        if colon and lead_in == shared:
            parts[-1] = f"{parts[-1].rstrip('.。,;，；')}; {item}"
        else:
            parts.append(statement)
        shared = lead_in if colon else None
    return " ".join(parts)


def _plain(token: Token) -> str:
    if token.children is None:
        return token.content
    return "".join("\n" if child.type.endswith("break") else child.content for child in token.children)


def _closed(statement: str) -> str:
    if statement[-1] in ".!?。！？":
        return statement
    return statement.rstrip(":：") + ("。" if is_chinese(statement) else ".")


def _shortened(sentence: str) -> Iterator[str]:
    """A run-on sentence would be cut off by the models, so it is read in overlapping runs of clauses."""
    limit = LONGEST["zh" if is_chinese(sentence) else "en"]
    if len(sentence) <= limit:
        yield sentence
        return
    parts = [clause[i : i + limit] for clause in clauses(sentence) for i in range(0, len(clause), limit)]
    yield from (", ".join(parts[i : i + 3]) for i in range(0, max(len(parts) - 1, 1), 2))
