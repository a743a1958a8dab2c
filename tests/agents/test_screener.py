import pytest

from tests.samples import ADVICE, ADVICE_ZH, QUESTION, QUESTION_ZH, draft
from wardround.agents.labels import label
from wardround.agents.screener.embedded import EmbeddedScreener
from wardround.agents.screener.points import points_in
from wardround.agents.screener.screener import decide


def screen(*texts):
    return decide(EmbeddedScreener(None).screen(draft(*texts)))


def test_thread_is_split_without_its_courtesies():
    case = screen(QUESTION, f"{ADVICE} For more information consult a rheumatologist online.").draft
    assert case.narrative.startswith("I am a 52-year-old man.") and case.query == "What should I do?"
    assert case.advice_text == ADVICE.removeprefix("Thanks for asking. ")


def test_chinese_thread_is_split():
    case = screen(QUESTION_ZH, ADVICE_ZH + "祝您早日康复！").draft
    assert case.narrative.startswith("我今年35岁") and case.query == "请问应该怎么治疗？"
    assert case.advice_text == ADVICE_ZH.removeprefix("你好。")


@pytest.mark.parametrize(
    "post",
    [
        f"{QUESTION}\n\nEDIT: it was a torn meniscus.",
        f"{QUESTION}\n\n**Update 2 (4/4)**\nThe scan is done.\n\nIt was a torn meniscus.",
        f"{QUESTION}\n2nd edit:// it was a torn meniscus.",
        f"Edit #2: it was a torn meniscus.\n\nEdited to add: is a meniscus serious?\n\n{QUESTION}",
        f"UPDATE: the scan is done.\n\nIt was a torn meniscus.\n\n--- ORIGINAL POST ---\n{QUESTION}",
    ],
)
def test_outcome_that_the_patient_added_later_is_not_in_the_case(post):
    case, unedited = (screen(text, ADVICE).draft for text in (post, QUESTION))
    assert (case.narrative, case.query) == (unedited.narrative, unedited.query)


@pytest.mark.parametrize("fact", ["Editing videos all day makes it stiff.", "Updated x-rays showed no fracture."])
def test_word_that_only_starts_like_an_edit_is_kept(fact):
    assert fact in screen(f"{QUESTION}\n{fact}", ADVICE).draft.narrative


def test_doubt_in_brackets_is_no_question():
    case = screen(f"The nurse gave me a lavender extract (???) for the pain. {QUESTION}", ADVICE).draft
    assert "lavender" in case.narrative and case.query == "What should I do?"


ITEMS = [
    "Repeat the creatinine in ten days (fasting; no meat before it)",
    "Take ibuprofen twice daily for five days",
    "Have a kidney doctor look at the results of both tests.",
]


@pytest.mark.parametrize("marks", [("1.", "2.", "3."), ("1)", "2)", "3)"), ("(1)", "(2)", "(3)"), ("a)", "b)", "c)")])
def test_list_in_one_line_is_cut_into_its_items(marks):
    line = "Plan: " + "; ".join(f"{mark} {item}" for mark, item in zip(marks, ITEMS, strict=True))
    assert [point.quote for point in points_in(line)] == [f"Plan: {marks[0]} {ITEMS[0]}", *ITEMS[1:]]


@pytest.mark.parametrize(
    "sentence",
    [
        "Do not do any of these: " + "; ".join(ITEMS),
        "If the pain comes back: " + "; ".join(ITEMS),
        "Avoid ibuprofen; take paracetamol instead.",
        "Go to a larger centre (eg. a teaching hospital) this week.",
        "这个结果考虑是慢性胃炎，是很常见的。",
        "不建议多吃方便面，因为它的盐分是很高的。",
        "肺炎的可能性不大，但是不能完全排除。",
        "水果要挑含糖量比较低、升高血糖比较慢的那一些，猕猴桃和草莓对糖尿病人都比较合适，香蕉、红枣、桂圆，荔枝含糖太高。",
    ],
)
def test_sentence_whose_parts_need_each_other_is_one_point(sentence):
    assert [point.quote for point in points_in(sentence)] == [sentence]


def test_several_turns():
    case = screen(
        QUESTION,
        "Is the knee red? Do you drink beer?",
        ("patient", "The knee has redness too."),
        ("other", "Take colchicine at once."),
        ADVICE,
        ("patient", "Thanks, I bought the naproxen."),
    ).draft
    assert "redness" in case.narrative and "naproxen" not in case.narrative
    assert "?" not in case.advice_text and "colchicine" not in case.advice_text


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (("My arm has a rash. Please look at the attached photo. What is it?", ADVICE), "needs_image"),
        ((QUESTION_ZH, "我看了片子，考虑是肺炎。"), "needs_image"),
        ((QUESTION, "Hello. How long does it last?"), "no_advice"),
        (("My knee has had pain for three days.", ADVICE), "no_query"),
        (("What is the best treatment for gout?", ADVICE), "no_narrative"),
        ((QUESTION, "Take naproxen with food.", "Do not take naproxen."), "physicians_disagree"),
        (("My X-ray shows a hairline fracture of the foot. What should I do?", "Wear a cast for six weeks."), "passed"),
    ],
)
def test_outcomes(texts, reason):
    assert screen(*texts).reason == reason


def test_labels_come_from_the_text():
    labels = label(screen(QUESTION, ADVICE + " It is not pneumonia.").draft)
    assert (labels.age_band, labels.sex) == ("40-64", "male")
    assert [code[:3] for code in labels.icd10] == ["M10"]
    assert label(screen(QUESTION_ZH, ADVICE_ZH).draft).sex is None
