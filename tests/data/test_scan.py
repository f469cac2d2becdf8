"""`cloche data scan`, and the reader that every data command rests on."""

import json

import pytest
from support.saved_tables import ANN, BOB, CARD, PLANTED, ROWS, SAVED, public


def scan(user, name, contents, *flags, expect=1):
    user.write(name, contents)
    return user.json("data", "scan", name, *flags, expect=expect)


def places(result, *keys):
    return [tuple(finding[key] for key in keys) for finding in result["findings"]]


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_findings(user, name):
    text, encoding = SAVED[name]
    result = scan(user, name, text.encode(encoding))
    starts = [ROWS[row - 1][1].index(value) for row, value, _ in PLANTED]
    assert places(result, "row", "column", "start", "end", "type") == [
        (row, "note", start, start + len(value), kind)
        for (row, value, kind), start in zip(PLANTED, starts, strict=True)
    ]
    assert (result["rows"], result["types"]) == (3, {"email": 2, "card": 1})


def test_accents_before_a_finding_leave_offsets_right(user):
    text = f"déjà vu 🙂 日本語 e\u0301 {ANN} ß {CARD}"
    for name, contents in ("a.txt", text), ("a.jsonl", json.dumps({"text": text})):
        found = places(scan(user, name, contents), "start", "end")
        assert [text[start:end] for start, end in found] == [ANN, CARD]


def test_a_short_address_is_found_beside_an_accent(user):
    assert places(scan(user, "a.txt", f"Grüße {BOB}"), "type") == [("email",)]


def test_h1_versions_and_timestamps_are_no_findings(user):
    cells = ["H1", "v2.14.3", "version 1.2.3.4", "2024-03-05T14:22:10Z", "2024-03-05 14:22:10"]
    rows = "".join(f"{index},{cell}\n" for index, cell in enumerate([*cells, "1709648530"]))
    assert scan(user, "a.csv", "id,value\n" + rows, expect=0)["findings"] == []
    assert "no findings in 6 rows" in user.cloche("data", "scan", "a.csv").stdout


def test_a_column_s_name_is_a_hint(user):
    result = scan(user, "a.csv", "dob,shipped\n1984-02-11,1984-02-11\n")
    assert places(result, "column", "type", "by") == [("dob", "date_of_birth", "column")]


def test_fields_and_types_narrow_the_search(user):
    row = json.dumps({"a": ANN, "user": {"mails": [BOB], "pays": CARD}, "username": ANN})
    found = places(scan(user, "a.json", row, "--field", "User"), "column")
    assert found == [("user.mails[]",), ("user.pays",)]
    assert places(scan(user, "a.json", row, "--types", "card,iban"), "type") == [("card",)]


def test_a_field_may_name_the_list_of_rows_or_lie_within_it(user):
    chat = json.dumps({"by": BOB, "messages": [{"content": "hi"}, {"content": ANN}]})
    for field in "messages", "messages[].content", "content":
        assert places(scan(user, "a.json", chat, "--field", field), "row", "type") == [(2, "email")]


@pytest.mark.parametrize(
    ("name", "contents", "expected"),
    [
        ("a.csv", f"Sent to {ANN},,\n\na,b,c\n1,2,3\n", [(0, 1, "(title)", "title")]),
        (
            "a.csv",
            f"day,{ANN}\nx,to {BOB}\n",
            [(0, 1, "(column 2)", "header"), (1, 2, "(column 2)", "value")],
        ),
        ("a.csv", f"1,{ANN}\n2,x\n", [(1, 1, "2", "value")]),
        (
            "a.json",
            f'{{"by":{{"{ANN}":{{"to":"{BOB}"}}}}}}',
            [(1, 1, "by.(key)", "key"), (1, 1, "by.(key)", "value")],
        ),
        ("a.json", f'{{"rows":[{{}}],\n"owner":"{ANN}"}}', [(0, 2, "owner", "value")]),
        ("a.json", f'{{"a":"{ANN}","a":1}}', [(1, 1, "a", "value")]),
        ("a.json", '["ann.lee\\u0040mailbox.org"]', [(1, 1, "value", "value")]),
    ],
)
def test_nothing_escapes_and_no_value_is_shown(user, name, contents, expected):
    assert places(scan(user, name, contents), "row", "line", "column", "part") == expected
    shown = user.cloche("data", "scan", name, "--json", "--report", "r.html", "--record", expect=1)
    shown = shown.stdout + (user.workspace / "r.html").read_text()
    shown += user.cloche("data", "scan", name, "--field", "absent", expect=2).stderr
    assert "mailbox" not in shown and "firma" not in shown


def test_a_mapping_may_have_any_number_of_keys(user):
    people = {f"user{index}@mailbox.org": {"note": "x" * 200} for index in range(6000)}
    result = scan(user, "a.json", json.dumps(people))
    assert result["types"] == {"email": 6000} and "mailbox" not in json.dumps(result)


def test_a_line_may_have_any_length(user):
    part = "é plain words here " * 5 + f"{CARD} "
    line = part * 25_000
    result = scan(user, "a.log", f"first\n{line}\n{ANN}")
    found = places(result, "row", "start", "end")
    assert found.pop() == (3, 0, len(ANN))
    assert [(row, line[start:end]) for row, start, end in found] == [(2, CARD)] * 25_000


def test_pipes_are_read(user):
    for text, column in (
        (f"a,b\nx,{ANN}\n", "b"),
        (f'{{"c":"{ANN}"}}', "c"),
        (f"Hi, {ANN}\nBye, all", "text"),
    ):
        for path in "-", "/dev/stdin":
            user.write("in", text)
            done = user.outside(f"cat in | {user.program} data scan {path} --json", expect=1)
            assert places(json.loads(done.stdout), "row", "column") == [(1, column)]


@pytest.mark.parametrize(
    ("name", "contents", "flags", "message"),
    [
        ("a.csv", 'a,b\n"1\n",2\n3\n', [], "a.csv:4: the row has 1 cell, but the header on line 1"),
        ("a.csv", "a,b\n1,2\n1,2,3\n", [], "a.csv:3: the row has 3 cells"),
        ("a.csv", "1,2,3\n", ["--columns", "a,b"], "a.csv:1: the row has 3 cells, but --columns"),
        ("a.csv", "note,b\nx,y\n", ["--field", "notes"], "did you mean 'note'?"),
        ("a.csv", "a,b\nx,y\nx,mail\n", ["--field", "mail"], "no column 'mail'"),
        ("a.csv", "7,x\n8,y\n", ["--field", "age"], "--columns"),
        ("a.jsonl", '{"a":1}\n', ["--field", "body"], "no column 'body'"),
        ("a.jsonl", '{"a":1}\n{"a":}\n', [], "a.jsonl:2: not valid JSON"),
        ("a.json", '[{"a":1},\n{"a":"x', [], "cut short"),
        ("a.json", "[" * 100, [], "more than 64 deep"),
        ("a.csv", "", [], "empty"),
        ("a.csv", "a\n1\n", ["--types", "mail"], "email"),
        ("a.csv", "a\n1\n", ["--delimiter", "::"], "--delimiter"),
    ],
)
def test_bad_input_is_named(user, name, contents, flags, message):
    user.write(name, contents)
    assert message in user.cloche("data", "scan", name, *flags, expect=2).stderr


def test_a_first_row_of_data_is_no_header(user):
    result = scan(user, "adult.data", public("adult/adult.data"), "--types", "email", expect=0)
    assert (result["rows"], result["lacks_header"]) == (32561, True)


def test_years_may_name_columns(user):
    result = scan(user, "a.csv", "item,2023,2024\ntea,5,6\n", expect=0)
    assert (result["rows"], result["lacks_header"]) == (1, False)


def test_row_n_is_line_n_of_the_public_texts(user):
    contents = public("pii/texts.jsonl")
    texts = [json.loads(line)["full_text"] for line in contents.splitlines()]
    result = scan(user, "texts.jsonl", contents, "--field", "full_text", "--types", "email")
    assert result["rows"] == len(texts)
    for row, line, start, end in places(result, "row", "line", "start", "end"):
        found = texts[row - 1][start:end]
        assert row == line and "@" in found and " " not in found
