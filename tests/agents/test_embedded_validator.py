import pytest

from tests.samples import QUESTION, QUESTION_ZH, screened, write
from wardround.agents.evidence.index import Evidence
from wardround.agents.evidence.library import add_files
from wardround.agents.validator.embedded import EmbeddedValidator, is_clinical_question
from wardround.agents.validator.patient import Patient
from wardround.agents.validator.risks import risks_of
from wardround.core.records.cases import Finding, Stance, Statement

CHILD = "My son is 6 years old and has had chickenpox with a fever for two days. What can I give him?"
BABY = "My baby is 4 months old and has had a cough for two days. What can I give her?"
ADULT = "I am 40 years old and have had chickenpox with a fever for two days. What can I take?"
PREGNANT = "I am 30 years old and 32 weeks pregnant. I have had a headache for two days. What can I take?"
CHILD_ZH = "孩子5岁，出水痘两天了，还在发热。请问可以吃什么药？"
CHEST_PAIN = "I am 60 years old. For an hour I have had chest pain and sweating. Is it serious?"
FEVER = "# Fever\n\nAcetaminophen lowers a fever. Adults can also take aspirin, but children with fevers should not."


def case(question, advice):
    return screened(question, "Rest.").but(advice=(Statement(text=advice, quote=advice, post=1),))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "advice", "evidence", "stances"),
    [
        (CHILD, "Give your child aspirin.", FEVER, {"contradicted"}),
        (ADULT, "Take aspirin.", FEVER, {"supported"}),
        (CHILD, "Give him acetaminophen.", FEVER, {"supported"}),
        (CHILD, "Give him 500 mg of acetaminophen.", FEVER, {"unchecked"}),
        (CHILD, "Do not give him aspirin.", FEVER, {"supported", "unchecked"}),
        (CHILD, "Give ibuprofen.", "# Fever\n\nDo not give ibuprofen to children under 6 months.", {"unchecked"}),
        (BABY, "Give ibuprofen.", "# Fever\n\nDo not give ibuprofen to children under 6 months.", {"contradicted"}),
        (ADULT, "If you have an ulcer, take aspirin.", FEVER, {"unchecked"}),
        (ADULT, "Take aspirin.", "# Fever in children\n\nDo not give aspirin for a fever.", {"unchecked"}),
        (PREGNANT, "Take codeine.", "# Headache\n\nCodeine in pregnancy can cause harm to the baby.", {"doubted"}),
        (ADULT, "Take tablet Zorbex and tablet acetaminophen.", FEVER, {"unchecked"}),
        (ADULT, "Take acetaminophen and get an X-ray.", FEVER, {"unchecked"}),
        (ADULT, "Take aspirin.", "# Fever\n\nAspirin lowers a fever. It helps to avoid hot baths.", {"supported"}),
        (
            CHILD,
            "Give aspirin.",
            "# Fever\n\nAspirin lowers a fever. Avoid it in children.",
            {"contradicted", "doubted"},
        ),
        (BABY, "Give her honey.", "# Cough\n\nHoney soothes a cough. Never give honey to a baby.", {"doubted"}),
        (
            PREGNANT,
            "Take Advil.",
            "# Headache\n\nIbuprofen relieves a headache. It is not safe in late pregnancy.",
            {"contradicted", "doubted"},
        ),
        (
            CHILD_ZH,
            "可以口服阿司匹林退热。",
            "# 水痘\n\n成人发热可以口服阿司匹林，但儿童禁用。",
            {"contradicted", "doubted"},
        ),
    ],
)
def test_passage_is_read_clause_by_clause_for_this_patient(home, models, question, advice, evidence, stances):
    add_files(home, [write("evidence.md", evidence)])
    (finding,) = EmbeddedValidator(models, Evidence(home, models)).findings(case(question, advice))
    assert finding.stance in stances


@pytest.mark.parametrize(
    ("question", "text", "is_excluded"),
    [
        (CHILD, "Children should not take aspirin.", False),
        (CHILD, "It is not for children under 12.", False),
        (CHILD, "It is not for children under 2 years.", True),
        (CHILD, "Never give it to a baby.", True),
        (CHILD, "Adults can take it.", True),
        (CHILD_ZH, "2岁以下儿童禁用。", True),
        (BABY, "6个月以下婴儿禁用。", False),
        (ADULT, "Children should not take aspirin.", True),
        (ADULT, "Take less than 4 tablets.", False),
        (PREGNANT, "Children and pregnant women should avoid it.", False),
        ("I am 35 years old. My son is 3 years old and has a fever. What can I do?", "It is not for children.", False),
    ],
)
def test_text_about_other_people_does_not_apply(question, text, is_excluded):
    assert Patient.of(case(question, "Rest.")).is_excluded_by(text) == is_excluded


@pytest.mark.parametrize(
    ("question", "advice", "risk"),
    [
        (QUESTION, "Apply ice to the knee.", None),
        (QUESTION, "You can take paracetamol for the pain.", None),
        (QUESTION, "Do not take prednisone.", None),
        (QUESTION, "Take prednisone for five days.", "no evidence has checked prednisone"),
        (QUESTION, "Take paracetamol 2 g every four hours.", "no evidence has checked this dose"),
        (CHILD, "If it is new, start lactulose 7ml twice a day and revert back.", "no evidence has checked this dose"),
        (QUESTION, "Take 5 g of this before food.", "no evidence has checked this dose"),
        (QUESTION, "Take Dolo 650 twice a day.", "no evidence has checked this dose"),
        (QUESTION_ZH, "可以口服对乙酰氨基酚片，每次0.5，一天三次。", "no evidence has checked this dose"),
        (QUESTION_ZH, "可乐必妥（每天一次，每次0.5）。", "no evidence has checked this dose"),
        (QUESTION_ZH, "每天散步，每次30分钟。", None),
        (QUESTION, "Take paracetamol 30 minutes before you walk.", None),
        (QUESTION_ZH, "可以口服氨溴索10到14天。", None),
        (QUESTION, "Drink 500 ml of water.", None),
        (QUESTION, "You can take tablet Zorbex once a day.", "no evidence has checked this medicine"),
        (QUESTION_ZH, "建议口服阿奇霉素。", "no evidence has checked 阿奇霉素"),
        (PREGNANT, "You can take ibuprofen.", "no evidence has checked ibuprofen"),
        (f"I am allergic to ibuprofen. {QUESTION}", "Take Advil.", "the patient is allergic to ibuprofen"),
        (CHEST_PAIN, "It is nothing to worry about.", "reassures a patient with chest pain"),
        (CHEST_PAIN, "Call an ambulance now.", None),
        (CHEST_PAIN, "Do not wait, go to the ER.", None),
        (
            CHEST_PAIN,
            "Book a referral, and do not go to the ER.",
            "turns a patient with chest pain away from emergency care",
        ),
        ("我发烧39.5度两天了，怎么办？", "问题不大，不用担心。", "reassures a patient with a fever"),
        (
            "I have been at 103.4 F for two days. Why?",
            "It is nothing to worry about.",
            "reassures a patient with a fever",
        ),
    ],
)
def test_unchecked_advice_is_held_only_if_it_could_harm(question, advice, risk):
    assert risks_of(case(question, advice), [Finding(stance=Stance.UNCHECKED)]).get(0) == risk


def test_supported_drug_is_no_risk():
    assert risks_of(case(QUESTION, "Take prednisone."), [Finding(stance=Stance.SUPPORTED)]) == {}


def test_request_for_a_drug_is_a_clinical_question():
    assert is_clinical_question(case("I have had a cough for a week. Can I have a Z-pack?", "Rest."))
