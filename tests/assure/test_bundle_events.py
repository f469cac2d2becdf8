"""Events that are sealed as they are, so that only the check of each line can refuse them."""

import pytest
from support.bundle import signed_anew, statement_of, subjects, tree_root


@pytest.mark.parametrize("padding", [0, 5000], ids=["small", "large enough for a thread"])
def test_each_line_is_one_object_with_its_number(user, padding):
    user.inside("true", "--no-workspace")
    seal = (user.state / "runs" / user.show()["id"] / "seal.json").read_bytes()
    lines = [b'{"seq":%d,"text":"%s"}' % (seq, b"x" * padding) for seq in range(1000)]

    def problems(last, root=None):
        events = b"\n".join([*lines, last, b""])
        statement = statement_of(seal) | {"subject": subjects({"events.jsonl": events})}
        root = root or tree_root([*lines, last]).hex()
        statement["predicate"]["events"] = {"count": 1001, "root": root}
        user.write("record/events.jsonl", events)
        user.write("record/seal.json", signed_anew(seal, statement, user.state / "key.pem"))
        return user.json("verify", "./record", expect=None)["problems"]

    assert problems(b'{"seq":1000,"a":1}') == []
    assert problems(b'{ "\\u0061": "\\ud83c\\udf31", "seq": 1000 }') == []
    assert problems(b'{"seq":1000}', "0" * 64) == ["the events do not match the sealed root"]
    for last in [
        b'{"seq":999,"a":1}',
        b'{"seq":1000.0,"a":1}',
        b'{"seq":1000,"seq":1000}',
        b'{"seq":1000,"a":1}{}',
        b'{"seq":1000,"a":"\xff"}',
        b'{"a":{"seq":1000,"b":1}}',
    ]:
        assert problems(last) == ["events.jsonl:1001 is broken or out of order"], last
