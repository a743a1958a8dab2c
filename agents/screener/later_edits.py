"""Telling a forum post as it was first written from what its author added later."""

import re

_ADDED = re.compile(
    r"(?i)\W*(?:(?:\d+[a-z]{2}|first|second|third|final|last|another) )?(?:edit(?:ed)?|update)(?![a-z])"
)
_ORIGINAL = re.compile(r"(?i)\W*original (?:post|text|question)\W*$")


def as_first_posted(post: str) -> str:
    """An edit often tells how things turned out, which the physician did not know and a model must not be told.

    An edit at the top is one line, or ends at the heading `Original post`. Any other runs to the end.
    """
    lines = post.strip().split("\n")
    if _ADDED.match(lines[0]):
        lines = lines[next((index + 1 for index, line in enumerate(lines) if _ORIGINAL.match(line)), 0) :]
    kept: list[str] = []
    for line in lines:
        if not _ADDED.match(line):
            kept.append(line)
        elif any(map(str.strip, kept)):
            break
    return "\n".join(kept).strip()
