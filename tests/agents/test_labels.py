import pytest

from wardround.agents.labels import label_text


@pytest.mark.parametrize(
    ("narrative", "query", "advice", "categories"),
    [
        ("I had a kiss last week, and I am scared of HIV.", "Could I have HIV?", "There is no risk from that.", []),
        ("I am tired all day.", "What should I do?", "Get a thyroid test.", []),
        ("I have a cough.", "Is it serious?", "It is not pneumonia.", []),
        ("I was diagnosed with asthma last year.", "How can I control my asthma?", "Use the inhaler daily.", ["J45"]),
        ("我有高血压五年了。", "高血压应该怎么治疗？", "高血压需要坚持服药。", ["I10"]),
    ],
)
def test_codes_are_only_for_what_the_patient_has(narrative, query, advice, categories):
    assert [code[:3] for code in label_text(narrative, query, advice).icd10] == categories


def test_case_that_points_at_no_specialty_gets_none():
    assert label_text("I feel odd.", "What is it?", "Wait and see.").specialty in (None, "General practice")


@pytest.mark.parametrize(
    ("narrative", "advice", "allowed"),
    [
        ("I have had gout for years, and my uric acid is high.", "Gout needs a lower uric acid.", ["Rheumatology"]),
        ("I have an itchy rash on my skin.", "It is eczema. Use a moisturiser.", ["Dermatology"]),
        ("I have pain and swelling in my knee.", "This is most likely gout.", ["Rheumatology", None]),
    ],
)
def test_specialty_is_right_or_left_out(narrative, advice, allowed):
    assert label_text(narrative, "What should I do?", advice).specialty in allowed


def test_box_that_a_form_shows_to_everyone_gives_no_sex():
    assert label_text("咳嗽三天。怀孕情况：未怀孕。", "怎么办？", "多喝水。").sex is None


def test_each_item_of_a_list_in_one_line_counts_towards_the_theme():
    advice = "Plan: 1. It may be a sprain; 2. Rest the knee; 3. Put ice on it; 4. Raise the leg."
    assert label_text("My knee hurts.", "What should I do?", advice).theme == "Expertise-tailored communication"
