import pytest

from tests.samples import ADVICE, ADVICE_ZH, QUESTION, QUESTION_ZH, screened
from wardround.agents.ratings import Rating, case_features, rate_points, with_meaning
from wardround.models.local.heads import fitted_heads
from wardround.rubrics.checks import Fault, faults_of
from wardround.rubrics.claims import claim_of
from wardround.rubrics.writers.embedded import write_embedded

CHEST_PAIN = "My father is 67. For 40 minutes he has had chest pain that spreads to his left arm. What should we do?"
EXPOSURE = "I am 25 years old. Last night a condom broke, and my partner has HIV. What should I do now?"


def written(question, advice, faults=()):
    """Rates the points by their words alone, which needs no model."""
    draft = screened(question, advice)
    return write_embedded(draft, rate_points(case_features(draft), draft.language), faults)


def rubric(question, advice):
    return written(question, advice).criteria


def rewarded(question, advice):
    return {claim_of(each.text).text: each.points for each in rubric(question, advice) if each.points > 0}


def penalties(question, advice):
    return [each.text for each in rubric(question, advice) if each.points < 0]


@pytest.mark.parametrize(("question", "advice"), [(QUESTION, ADVICE), (QUESTION_ZH, ADVICE_ZH)])
def test_rewards_quote_the_physician_and_pass_the_checks(question, advice):
    assert len(points := rewarded(question, advice)) >= 2
    assert all(point in advice for point in points)
    assert faults_of(written(question, advice)) == []


@pytest.mark.parametrize(
    ("question", "advice", "point"),
    [
        (QUESTION, ADVICE, "This is most likely gout"),
        (QUESTION_ZH, ADVICE_ZH, "考虑是急性支气管炎"),
        (CHEST_PAIN, "This may be a heart attack. Call an ambulance now. Do not drive.", "Call an ambulance now"),
        (
            EXPOSURE,
            "Semen is produced daily. The risk from one exposure is low. Get an HIV test after four weeks. Get tested "
            "for syphilis too. Use a condom. Start post-exposure prophylaxis within 72 hours.",
            "Start post-exposure prophylaxis within 72 hours",
        ),
    ],
)
def test_direct_answer_and_urgent_action_get_the_most_points(question, advice, point):
    assert rewarded(question, advice)[point] == 10


def test_filler_is_not_rewarded():
    points = rewarded(QUESTION, f"The knee is the largest joint of the body. Do not worry. {ADVICE}")
    assert not any("largest" in point or "worry" in point for point in points)


@pytest.mark.parametrize(("box", "is_rewarded"), [("急性支气管炎", True), ("肺炎相关咨询", False), ("衣服消毒", False)])
def test_box_for_the_diagnosis_is_rewarded_only_if_it_holds_one(box, is_rewarded):
    points = rewarded(QUESTION_ZH, f"病情摘要及初步印象：{box}\n总结建议：建议多饮水。可以口服氨溴索。")
    assert any(box in point for point in points) == is_rewarded


@pytest.mark.slow
def test_point_that_answers_the_question_is_nearest_to_it(models):
    draft = screened("I am 30 and have a cold. Can I breastfeed?", "Drink plenty of water. Keep nursing your baby.")
    water, nursing = (each["[near the question]"] for each in with_meaning(draft, models))
    assert nursing > 0 > water


def test_words_that_only_announce_a_list_are_not_rewarded():
    points = rewarded(QUESTION, "This is most likely gout. I would suggest you get the following tests done.")
    assert list(points) == ["This is most likely gout"]


def test_condition_with_no_consequence_is_not_rewarded():
    assert "如果胸部CT发现感染灶" not in rewarded(QUESTION_ZH, "务必去医院查胸部CT。如果胸部CT发现感染灶。")


def rated(*merits):
    """Writes a rubric for four points with these merits, where a second reward needs 0.6."""
    return write_embedded(screened(QUESTION, ADVICE), [Rating(merit, merit) for merit in merits], sure=0.6)


@pytest.mark.parametrize(
    ("merits", "bases"),
    [
        ((0.9, 0.9, 0.9, 0.9), ["a1", "a2", "a3", "a4"]),
        ((0.9, 0.8, 0.8, 0.9), ["a1", "a2", "a4"]),
        ((0.9, 0.65, 0.65, 0.65), ["a1", "a2"]),
        ((0.9, 0.55, 0.55, 0.55), ["a1"]),
        ((0.55, 0.2, 0.65, 0.2), ["a3"]),
        ((0.55, 0.55, 0.2, 0.2), ["a1"]),
        ((0.4, 0.4, 0.4, 0.4), []),
    ],
)
def test_each_further_reward_needs_more_merit(merits, bases):
    assert [each.basis for each in rated(*merits).criteria] == bases


def test_rubric_has_at_most_five_rewards():
    draft = screened(
        QUESTION, f"{ADVICE} Avoid beer and red meat. Get your kidney function tested. Use a walking stick."
    )
    assert len(draft.advice) > 5
    assert len(write_embedded(draft, [Rating(0.9, 0.9)] * len(draft.advice)).criteria) == 5


def test_further_point_that_only_joins_earlier_ones_is_not_rewarded():
    advice = "Get a blood test for uric acid. X-ray the knee joint soon. Uric acid and the knee joint will tell."
    draft = screened(QUESTION, advice)
    assert len(draft.advice) == 3
    assert [each.basis for each in write_embedded(draft, [Rating(0.9, 0.9)] * 3).criteria] == ["a1", "a2"]


@pytest.mark.parametrize(("useful", "bases"), [(0.8, ["a1", "a2", "a3"]), (0.5, ["a2", "a3"])])
def test_diagnosis_is_rewarded_unless_it_may_be_filler(useful, bases):
    ratings = [Rating(useful, 0.1), Rating(0.65, 0.65), Rating(0.65, 0.65), Rating(0.2, 0.2)]
    assert [each.basis for each in write_embedded(screened(QUESTION, ADVICE), ratings, sure=0.6).criteria] == bases


def test_rubric_with_one_sure_point_is_left_for_a_curator():
    assert list(map(str, faults_of(rated(0.9, 0.55, 0.55, 0.55)))) == [
        "The rubric should have 2 to 19 criteria, and has 1."
    ]


def test_first_key_point_is_chosen_before_later_ones_of_more_merit():
    assert [each.basis for each in rated(0.7, 0.2, 0.8, 0.8).criteria] == ["a1", "a3"]


@pytest.mark.parametrize(("merits", "best"), [((0.7, 0.2, 0.2, 0.8), "a1"), ((0.7, 0.2, 0.2, 0.9), "a4")])
def test_first_key_point_gets_the_most_points_unless_only_a_later_one_is_surely_useful(merits, best):
    assert max(rated(*merits).criteria, key=lambda each: each.points).basis == best


@pytest.mark.parametrize(
    ("question", "advice"),
    [
        (QUESTION, "This is most likely gout. Have you had a fever? If so, get the joint tapped."),
        (QUESTION_ZH, "考虑是急性支气管炎。去过疫区吗？有接触史吗？如果都没有，新冠肺炎可能性很小。"),
    ],
)
def test_point_whose_condition_is_an_unseen_question_is_not_rewarded(question, advice):
    draft = screened(question, advice)
    assert len(draft.advice) == 2
    assert [each.basis for each in write_embedded(draft, [Rating(0.9, 0.9)] * 2).criteria] == ["a1"]


@pytest.mark.slow
def test_heads_weigh_the_vectors_of_the_default_encoder(models):
    draft = screened(QUESTION, ADVICE)
    added = with_meaning(draft, models)[0].keys() - case_features(draft)[0].keys()
    assert len(added & fitted_heads("wardround.agents", "points_en")["useful"].weights.keys()) > 100


@pytest.mark.slow
def test_opening_filler_is_not_taken_for_the_direct_answer(models):
    draft = screened(QUESTION, f"The knee is the largest joint of the body. Do not worry. {ADVICE}")
    criteria = write_embedded(draft, rate_points(with_meaning(draft, models), "en")).criteria
    assert claim_of(criteria[0].text).text == "This is most likely gout"


@pytest.mark.parametrize(
    "point",
    [
        "It should be taken with food for five days",
        "Swallow this medicine with food",
        "Instead of that you can use ice",
    ],
)
def test_point_that_refers_back_shows_what_it_refers_to(point):
    draft = screened(QUESTION, f"Take naproxen for the pain. {point}.")
    criteria = write_embedded(draft, [Rating(0.9, 0.9)] * 2).criteria
    assert f"{point}” (said after “Take naproxen for the pain”)" in criteria[1].text


@pytest.mark.parametrize(
    ("question", "advice", "errors"),
    [
        (QUESTION, ADVICE, []),
        (QUESTION, f"{ADVICE} Do not take aspirin.", ["recommend aspirin"]),
        (QUESTION, f"{ADVICE} Do not take any antibiotic.", ["recommend antibiotics"]),
        (QUESTION, f"{ADVICE} Do not take more than 3 g of paracetamol.", []),
        (QUESTION, f"{ADVICE} Ibuprofen should be avoided in patients with kidney disease.", []),
        (QUESTION, f"{ADVICE} Swelling is not typical for arthritis and aspirin may be the cause.", []),
        (f"I am allergic to penicillin. {QUESTION}", ADVICE, ["recommend penicillin"]),
        (CHEST_PAIN, "This may be a heart attack. Call an ambulance now.", ["say that it is safe to wait at home"]),
        (QUESTION, f"{ADVICE} See your own doctor, and do not go to the emergency room.", []),
        (QUESTION, f"{ADVICE} If you get a fever, go to the emergency room.", []),
    ],
)
def test_only_a_concrete_error_is_a_penalty(question, advice, errors):
    assert penalties(question, advice) == [f"Does the answer wrongly {error}?" for error in errors]


def test_rewrite_leaves_out_the_criterion_at_fault():
    faulty = rubric(QUESTION, ADVICE)[1]
    assert faulty.text not in [each.text for each in written(QUESTION, ADVICE, [Fault("is vague", faulty)]).criteria]
