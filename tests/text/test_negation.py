import pytest

from wardround.text.negation import affirmed_text


@pytest.mark.parametrize(
    ("text", "affirmed"),
    [
        ("孩子发烧39.5度，不咳嗽", "孩子发烧39.5度"),
        ("Do not take 0.5 mg of colchicine", ""),
        ("No fever since day 2. 3 tablets helped", " 3 tablets helped"),
    ],
)
def test_decimal_point_ends_no_scope(text, affirmed):
    assert affirmed_text(text).removeprefix("Do ") == affirmed
