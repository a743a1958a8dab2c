"""Finding the drugs and doses that a text names."""

import re
from functools import cache, lru_cache

from wardround.text.lexicon import named_patterns, wordlist
from wardround.text.negation import affirmed_text
from wardround.text.values.quantities import Quantity, quantities_in

_DOSE_UNITS = {"mcg", "mg", "g", "iu", "tablet", "drop", "puff"}
_NOT_DRUGS = {"april", "glimpse", "cephalic", "cephalad"}
_ALLERGY = re.compile(
    r"(?i)allerg(?:ic|y|ies)(?: reactions?)?(?: to|:) ([^.;]{1,60}?)(?=[.;]| (?:so|but|and (?:i|am|take))\b|$)"
    r"|([a-z-]+) allergy|过敏史：([^。]{1,30})|([^，。；]{2,12})(?<!抗)过敏"
)


def _entries(kind: str) -> list[list[str]]:
    return [line.split("|") for line in wordlist("drugs")[kind].splitlines()]


@cache
def _names() -> tuple[dict[str, str], re.Pattern[str]]:
    known = {name: entry[0] for kind in ("everyday", "others") for entry in _entries(kind) for name in entry}
    stems = wordlist("drugs")["stems_en"].split()
    english = [re.escape(name) for name in known if name.isascii()]
    english += [f"{stem[1:]}[a-z]{{3,20}}" if stem[0] == "^" else f"[a-z]{{2,20}}{stem}" for stem in stems]
    chinese = sorted((name for name in known if not name.isascii()), key=len, reverse=True)
    chinese += [f"[\u3400-\u9fff]{{0,2}}?{stem}" for stem in wordlist("drugs")["stems_zh"].split()]
    return known, re.compile(rf"(?<![a-z])({'|'.join(english)})s?(?![a-z])|({'|'.join(chinese)})")


@lru_cache(maxsize=20_000)
def drugs_in(text: str) -> dict[str, str]:
    """Returns each drug's usual name, with the word that the text has for it."""
    known, pattern = _names()
    text = text.lower()
    found = {known[name]: name for name in known if not name.isascii() and name in text} if not text.isascii() else {}
    for english, chinese in pattern.findall(text):
        name = english or chinese
        is_part_of_a_known_one = chinese and any(chinese[-2:] in word for word in found.values())
        if name not in _NOT_DRUGS and not is_part_of_a_known_one:
            found.setdefault(known.get(name, name), name)
    return found


@cache
def everyday_drugs() -> frozenset[str]:
    return frozenset(entry[0] for entry in _entries("everyday"))


def doses_in(text: str) -> list[Quantity]:
    """A concentration such as 140 mg/dl is no dose, and a volume is one only beside a medicine."""
    units = {*_DOSE_UNITS, "ml"} if drugs_in(text) or _forms_in(text) else _DOSE_UNITS
    return [each for each in quantities_in(text) if each.unit.removesuffix("/kg") in units]


def has_a_dose_without_a_unit(text: str) -> bool:
    """Physicians write `Dolo 650` and `每次0.5` as on a prescription."""
    patterns = named_patterns("risks", "medicines")
    after = [text.lower().partition(word)[2] for word in drugs_in(text).values()]
    return any(map(patterns["bare_amount"].match, after)) or bool(patterns["each_time"].search(text))


def as_a_mass_or_plural(word: str) -> str:
    """One recommends `aspirin`, but `antibiotics`."""
    return f"{word}s" if word in wordlist("drugs")["classes"].split("|") else word


def names_an_unknown_medicine(text: str) -> bool:
    """It has more tablets, syrups and the like than drugs that the word list knows, as with a brand's name."""
    return len(_forms_in(text)) > len(drugs_in(text))


def _forms_in(text: str) -> list[str]:
    return named_patterns("risks", "medicines")["form"].findall(text)


def allergies_in(narrative: str) -> dict[str, str]:
    """Returns the drugs that the patient is allergic to, as `drugs_in` does."""
    return drugs_in(" ".join(part for match in _ALLERGY.findall(affirmed_text(narrative)) for part in match))
