"""The embedded Screener's reading of a thread. It only selects and trims the thread's own words."""

import re
from collections.abc import Iterator, Sequence

from wardround.agents.ratings import chance_of_advice
from wardround.agents.screener.later_edits import as_first_posted
from wardround.agents.screener.leaks import leaked_advice
from wardround.agents.screener.points import points_in, without_greeting
from wardround.core.language import is_chinese
from wardround.core.records.cases import TITLE, Draft, Role, Statement, Thread
from wardround.text.conditions import names_a_condition
from wardround.text.forms import Field, fields
from wardround.text.lexicon import clinical_terms, coverage, cue, terms
from wardround.text.negation import flipped_terms
from wardround.text.sentences import clause_spans, mend_decimals, sentences

MOST_QUESTIONS = 4
REPEAT_COVERAGE = 0.85
LEAST_CHANCE_OF_ADVICE = 0.4


def extract(draft: Draft) -> Draft:
    said = said_by_physicians(draft.thread)
    return with_advice(draft, [(item, chance_of_advice(item.text, draft.language)) for item in said])


def with_advice(draft: Draft, rated: Sequence[tuple[Statement, float]]) -> Draft:
    """Completes the draft, given all that the physicians said and the chance that each item is advice."""
    said = [item for item, chance in rated if chance >= LEAST_CHANCE_OF_ADVICE and not item.text.endswith(("?", "？"))]
    return patients_side(draft, said).but(advice=_without_repeats(said))


def said_by_physicians(thread: Thread) -> list[Statement]:
    return [
        _statement(point.quote, index, label=point.label, asks=not point.label and point.quote.endswith(("?", "？")))
        for index, post in thread.numbered_posts()
        if post.role is Role.PHYSICIAN
        for point in points_in(post.text)
    ]


def patients_side(draft: Draft, advice: Sequence[Statement]) -> Draft:
    """Gives the draft its facts and questions. What the patient asks or tries after the advice would give it away."""
    posts = draft.thread.numbered_posts()
    first_advice = min((item.post for item in advice if item.post is not None), default=len(posts))
    facts: list[Statement] = []
    questions: list[Statement] = []
    for index, post in posts:
        if post.role is not Role.PATIENT:
            continue
        turn = list(_title_says(post.text) if index == TITLE else _patient_says(as_first_posted(post.text), index))
        asks_more = any(is_question for is_question, _ in turn)
        for is_question, statement in turn:
            is_reaction = index > first_advice and (is_question or _reacts_to_advice(statement.text, asks_more))
            if index > 0 and (is_reaction or not _stands_alone(statement.text)):
                continue
            if not leaked_advice(statement, advice, draft.thread):
                (questions if is_question else facts).append(statement)
    told = [fact for fact in facts if fact.post != TITLE]
    headline = [f for f in facts if f.post == TITLE and coverage(f.text, " ".join(t.text for t in told)) < 0.5]
    return draft.but(facts=_without_repeats([*headline, *told]), questions=_query(questions) or _plea(draft.thread))


def _reacts_to_advice(text: str, is_in_a_question: bool) -> bool:
    names_a_remedy = clinical_terms(text, "treatment", "test") and not cue("already_taken").search(text)
    return bool(names_a_remedy) or (is_in_a_question and is_chinese(text))


def _is_clinical(text: str) -> bool:
    return bool(clinical_terms(text)) or names_a_condition(text)


def _stands_alone(later_turn: str) -> bool:
    """A later turn often answers a question that the case will not show, as in `No` or `37.7`."""
    has_content = clinical_terms(later_turn, "problem", "body", "treatment") or re.search(
        r"\d岁|years? old", later_turn
    )
    return bool(has_content) and not cue("conversational").search(later_turn)


def _says_nothing(text: str) -> bool:
    is_courtesy = cue("pleasantry").search(text) or cue("plea").search(text)
    is_empty = not terms(text) or sum(character.isalpha() for character in text) < 2 - is_chinese(text)
    return bool(is_courtesy and len(clinical_terms(text)) < 2 and not re.search(r"\d", text)) or is_empty


def _statement(quote: str, post: int, *, label: str = "", asks: bool = False) -> Statement:
    """Tidies case, spacing and the closing mark, and nothing else."""
    text = mend_decimals(" ".join(quote.split()))
    if is_chinese(label + text):
        text = re.sub(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])|,(?!\d{3})", "，", text)
        text = re.sub("，+", "，", text.replace("： ", "：")).rstrip("。！？!?.，；;、：: ~～") + (
            "？" if asks else "。"
        )
    else:
        text = re.sub(r"\bi\b(?![-.]\w|\. ?e\b)", "I", text)
        text = cue("acronym").sub(lambda match: match[0].upper() if match[0].islower() else match[0], text)
        if not label:
            text = re.sub(r"(?:^|(?<=[a-z]{3}[.?] ))[a-z](?![A-Z])", lambda match: match[0].upper(), text)
        text = text.rstrip("!?.,;: ") + ("?" if asks else ".")
    return Statement(text=label + text, quote=quote, post=post)


def _without_repeats(statements: Sequence[Statement]) -> tuple[Statement, ...]:
    kept: list[Statement] = []
    for new in statements:
        if not any(
            coverage(new.text, old.text) >= REPEAT_COVERAGE and not flipped_terms(new.text, old.text) for old in kept
        ):
            kept.append(new)
    return tuple(kept)


def _title_says(title: str) -> Iterator[tuple[bool, Statement]]:
    """A title such as `My ear hurts. What can I do?` is one question."""
    parts = sentences(title)
    asks = bool(parts and cue("question").search(parts[-1]))
    if len(parts) > 1 and (asks or cue("request").search(parts[-1])) and not cue("attachment").search(title):
        yield True, _statement(without_greeting(title), TITLE, asks=asks)
    else:
        yield from _patient_says(title, TITLE)


def _patient_says(text: str, post: int) -> Iterator[tuple[bool, Statement]]:
    """Each statement, and whether it is a question."""
    for field in fields(text):
        if field.kind == "fact":
            if not cue("attachment").search(field.value):
                yield False, _statement(field.label + field.value, post)
        elif field.kind != "ignored":
            yield from _patient_prose(field, post)


def _patient_prose(field: Field, post: int) -> Iterator[tuple[bool, Statement]]:
    for sentence in sentences(field.value):
        for asks, piece in _split_off_questions(without_greeting(sentence)):
            is_request = cue("request").search(piece) and (_is_clinical(piece) or cue("open_request").search(piece))
            if cue("attachment").search(piece) or (not asks and _says_nothing(piece)):
                continue
            if asks or is_request or (field.kind == "wish" and cue("wish").search(piece)):
                yield True, _statement(piece, post, asks=asks)
            elif field.kind == "headline":
                if not names_a_condition(piece) and clinical_terms(piece, "problem") - {"炎", "病毒", "感染", "症状"}:
                    yield False, _statement(piece, post)
            elif (field.kind != "wish" or clinical_terms(piece, "problem")) and not cue("request").search(piece):
                yield False, _statement(piece, post)


def _split_off_questions(sentence: str) -> Iterator[tuple[bool, str]]:
    """`I have had a fever for days, is it flu?` is a fact and a question."""
    if not is_chinese(sentence):
        tail = re.search(
            r"(?i)[,;] (?:so |and |but )?((?:what|how|why|is|can|could|should|do|does|will) .+\?)$", sentence
        )
        if tail and re.match(r"(?i)(?:i|my|he|she) ", sentence) and not cue("request").search(sentence):
            yield from ((False, sentence[: tail.start()]), (True, tail[1]))
        elif sentence:
            plain = re.sub(r"(?<=\w) ?\([^()]*\)", "", sentence)  # a doubt in brackets asks nothing
            yield bool(cue("question").search(plain) and not cue("tells_with_a_question_mark").match(plain)), sentence
        return
    spans = clause_spans(sentence)
    asks = [bool(cue("question").search(sentence[start:end])) for start, end in spans]
    for i in reversed(range(len(spans) - 1)):
        clause = sentence[slice(*spans[i])]
        asks[i] = asks[i] or (asks[i + 1] and bool(cue("leads_on").search(clause) or cue("request").search(clause)))
    empty = [
        not asks[i] and bool(cue("pleasantry").search(sentence[s:e]) or cue("attachment").search(sentence[s:e]))
        for i, (s, e) in enumerate(spans)
    ]
    first = 0
    for i in range(len(spans)):
        if i + 1 == len(spans) or (asks[i + 1], empty[i + 1]) != (asks[i], empty[i]):
            if not empty[i]:
                yield asks[i], without_greeting(sentence[spans[first][0] : spans[i][1]])
            first = i + 1


def _query(questions: Sequence[Statement]) -> tuple[Statement, ...]:
    """The questions that say what they are about. A bare `What should I do?` serves if there is none."""
    specific = [
        q for q in questions if _is_clinical(q.text) or (len(terms(q.text)) >= 2 and not cue("plea").search(q.text))
    ]
    kept: list[Statement] = []
    for question in specific or questions[:1]:
        is_new = all(max(coverage(question.text, k.text), coverage(k.text, question.text)) < 0.65 for k in kept)
        refers_back = re.search(r"(?i)^(?:or|if (?:so|yes|not?))\b|\bthat\b", question.text) and not _is_clinical(
            question.text
        )
        is_request = not question.text.endswith(("?", "？"))
        if is_new and not (kept and (refers_back or (is_request and is_chinese(question.text)))):
            kept.append(question)
    return tuple(kept[:MOST_QUESTIONS])


def _plea(thread: Thread) -> tuple[Statement, ...]:
    """A patient who asks nothing may still ask for help, in a form's box or in words such as `Please advise`."""
    for index, post in thread.numbered_posts():
        for field in fields(as_first_posted(post.text)) if post.role is Role.PATIENT and index <= 0 else ():
            for sentence in map(without_greeting, sentences(field.value)):
                is_a_wish = (
                    field.kind == "wish" and len(terms(sentence)) >= 2 and not cue("attachment").search(sentence)
                )
                if is_a_wish or cue("plea").search(sentence):
                    return (_statement(sentence, index),)
    return ()
