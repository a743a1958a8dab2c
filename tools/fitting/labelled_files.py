"""The files in the folder `labelled`. They name public texts by digests, so that none is copied here."""

import re
from pathlib import Path

from wardround.core.digests import digest


def key_of(text: str) -> str:
    return digest(re.sub(r"[\W_]", "", text).lower()[:80], length=6)


def lines_of(name: str) -> list[str]:
    lines = (Path(__file__).with_name("labelled") / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def rows_of(name: str) -> list[list[str]]:
    return [line.split("\t") for line in lines_of(name)]


def marks_in(cell: str) -> dict[str, str]:
    """Reads a cell such as `c1179c:1 20a68e:2d`."""
    return dict(mark.split(":") for mark in cell.split())
