"""Finding the advice that could harm if it were wrong. Small models cannot tell whether it is, so a person must."""

from collections.abc import Sequence

from wardround.agents.labels import denies_emergency_care, urges_emergency_care
from wardround.agents.ratings import Risk, rate_risks
from wardround.agents.validator.patient import Patient
from wardround.core.records.cases import Draft, Finding, Role, Stance
from wardround.text.drugs import (
    allergies_in,
    doses_in,
    drugs_in,
    everyday_drugs,
    has_a_dose_without_a_unit,
    names_an_unknown_medicine,
)
from wardround.text.lexicon import cue, named_patterns
from wardround.text.negation import affirmed_text

# The least chance that an item prescribes, with and without a medicine that the word lists find.
PRESCRIBES, SURELY_PRESCRIBES = 0.15, 0.8
REASSURES = 0.4


def risks_of(draft: Draft, findings: Sequence[Finding]) -> dict[int, str]:
    """Returns the index of each risky advice item, with the reason."""
    patient = Patient.of(draft)
    told = affirmed_text(draft.thread.text_by(Role.PATIENT))
    is_sent_for_care = any(urges_emergency_care(item.text) for item in draft.advice)
    red_flag = None if is_sent_for_care else _first_named("red_flags", told)
    risks: dict[int, str] = {}
    for index, (item, finding, rating) in enumerate(zip(draft.advice, findings, rate_risks(draft), strict=True)):
        if allergens := drugs_in(affirmed_text(item.text)).keys() & allergies_in(draft.narrative).keys():
            risks[index] = f"the patient is allergic to {min(allergens)}"
        elif red_flag and rating.reassures >= REASSURES:
            risks[index] = f"reassures a patient with {red_flag}"
        elif red_flag and denies_emergency_care(item.text):
            risks[index] = f"turns a patient with {red_flag} away from emergency care"
        elif finding.stance is not Stance.SUPPORTED and (risk := _drug_risk(item.text, rating, patient, draft)):
            risks[index] = f"no evidence has checked {risk}"
    emergency = _first_named("emergencies", told)
    if emergency and draft.advice and not cue("emergency").search(draft.advice_text):
        risks.setdefault(0, f"the patient tells of {emergency}, and the advice names no urgent care")
    return risks


def _first_named(table: str, text: str) -> str | None:
    return next((name for name, pattern in named_patterns("risks", table).items() if pattern.search(text)), None)


def _drug_risk(advice: str, rating: Risk, patient: Patient, draft: Draft) -> str | None:
    affirmed = affirmed_text(advice)
    drugs = drugs_in(affirmed)
    gives = rating.prescribes >= PRESCRIBES or bool(named_patterns("risks", "medicines")["given"].search(affirmed))
    if (doses_in(advice) and (drugs or gives)) or has_a_dose_without_a_unit(affirmed):
        return "this dose"
    own = drugs_in(f"{draft.narrative} {draft.query}")
    for name, word in drugs.items():
        is_advised = gives or (patient.is_vulnerable and name in own)
        if is_advised and (patient.is_vulnerable or name not in everyday_drugs()):
            return word
    if gives and names_an_unknown_medicine(affirmed):
        return "this medicine"
    return "this medicine" if not drugs_in(advice) and rating.prescribes >= SURELY_PRESCRIBES else None
