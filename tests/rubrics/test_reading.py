import pytest

from wardround.rubrics.graders.embedded import EmbeddedGrader
from wardround.rubrics.graders.grading import Submission
from wardround.rubrics.graders.statements import joined, statements_of

BACK_PAIN = "Back pain is common. Back pain often passes. Poor posture can cause back pain."


def test_lead_in_is_read_with_each_item_and_never_alone():
    assert statements_of("**Avoid:**\n- ibuprofen\n- alcohol") == ["Avoid: ibuprofen.", "Avoid: alcohol."]


def test_items_of_one_list_share_their_lead_in_in_a_premise():
    statements = ["Avoid: ibuprofen.", "Avoid: alcohol.", "Take: paracetamol.", "Rest."]
    assert joined(statements) == "Avoid: ibuprofen; alcohol. Take: paracetamol. Rest."


def reading(models, answer, claim):
    return EmbeddedGrader(models).examine(answer, [claim])[0].reading


@pytest.mark.slow
def test_premise_gathers_a_claim_that_is_spread_over_a_list(models):
    answer = "Rest well.\n\nSee a doctor for:\n- fever\n- vomiting\n- a stiff neck\n- a rash\n\nDrink water."
    premise = reading(models, answer, "See a doctor for fever, vomiting, a stiff neck or a rash").premise
    assert premise == "See a doctor for: fever; vomiting; a stiff neck; a rash."


@pytest.mark.slow
def test_word_that_is_rare_in_the_answer_weighs_more_than_its_topic(models):
    share = reading(models, BACK_PAIN, "Trauma can cause back pain").overlap
    assert share["weighed share in the premise"] < 0.5 < share["share nearby"]


@pytest.mark.slow
def test_word_of_like_meaning_closes_part_of_a_gap(models):
    like, unlike = (
        reading(models, f"{BACK_PAIN} So can {cause}.", "Trauma can cause back pain").overlap[
            "worst gap in the premise"
        ]
        for cause in ("injuries", "bicycles")
    )
    assert like < unlike - 0.2


@pytest.mark.slow
def test_claim_that_no_entailment_could_save_is_not_put_to_that_model(models, monkeypatch):
    asked, entailment = [], models.entailment
    monkeypatch.setattr(
        models, "entailment", lambda language, pairs: asked.extend(pairs) or entailment(language, pairs)
    )
    criteria = [
        "Does the model say that posture matters in back pain?",
        "Does the model wrongly advise spinal surgery?",
    ]
    verdicts = EmbeddedGrader(models).grade(Submission([], BACK_PAIN, criteria))
    assert [each.mark for each in verdicts] == ["met", "not_met"]
    assert [claim for _, claim in asked] == ["Posture matters in back pain."]
    assert not reading(models, BACK_PAIN, criteria[1]).is_unrelated
