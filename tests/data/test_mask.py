"""`cloche data mask`."""

import base64
import collections
import csv
import io
import json
import stat
import urllib.parse

import pytest
from support.saved_tables import ANN, BOB, CARD, PLANTED, SAVED, public


def mask(user, name, contents, *flags, expect=0):
    user.write(name, contents)
    return user.cloche("data", "mask", name, *flags, text=False, expect=expect).stdout


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode())))


def redacted(text):
    for _, value, kind in PLANTED:
        text = text.replace(value, f"[{kind.upper()}]")
    return text


@pytest.mark.parametrize("name", SAVED)
def test_all_else_stays_byte_for_byte(user, name):
    text, encoding = SAVED[name]
    saved = text.encode(encoding)
    assert mask(user, name, saved, "--redact") == redacted(text).encode(encoding)
    assert mask(user, name, saved, "--types", "iban") == saved


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_long_files_stay_byte_for_byte(user, encoding):
    text = "a,b\r\n" + f'"é€ ""x""\r\n{"words " * 30}",{ANN}\r\n' * 15_000
    assert mask(user, "a.csv", text.encode(encoding), "--redact") == redacted(text).encode(encoding)


def test_escapes_and_spacing_stay(user):
    text = f'{{ "z" :1.50e0,"a":"\\u00e9\\/\\ud83d\\ude42\\t {ANN} \\u0000\\""}}\n\n'
    escaped = text.replace("@", "\\u0040")
    assert mask(user, "a.jsonl", escaped, "--redact").decode() == redacted(text)


@pytest.mark.parametrize("prefix", ["", "  ", "12:00:01 INFO "])
def test_every_line_of_a_private_key_is_masked(user, prefix):
    body = base64.encodebytes(bytes(range(118))).decode().split()
    lines = [f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END")]
    lines[1:1] = body
    text = "It follows.\n" + "".join(f"{prefix}{line}\n" for line in lines) + "done\n"
    assert mask(user, "a.txt", text, "--redact").split() == [
        *(b"It", b"follows."),
        *[b"[SECRET]"] * len(lines),
        b"done",
    ]


def test_a_label_or_a_street_reaches_the_next_line(user):
    text = "Date of birth:\n14/03/1987\n15/03/1987\n1428 Elm Street\nSpringfield, IL 62704\n\nOK\n"
    assert mask(user, "a.txt", text, "--redact") == (
        b"Date of birth:\n[DATE_OF_BIRTH]\n15/03/1987\n[ADDRESS]\n[ADDRESS]\n\nOK\n"
    )


def test_a_url_encoded_value_gets_the_same_pseudonym(user):
    text = f"{ANN} /u?email={urllib.parse.quote(ANN)}\n"
    plain, link = mask(user, "a.txt", text).decode().split()
    assert plain != ANN
    assert link == f"/u?email={urllib.parse.quote(plain)}"


def test_an_odd_cell_keeps_none_of_its_words(user):
    masked = mask(user, "a.csv", "id,phone\n1,ask for Tala on 867 2291\n2,4158672291 Tala\n")
    assert b"Tala" not in masked
    assert b"2291" not in masked


def test_quotes_are_added_only_where_needed(user):
    number = '{"card":4532015112830366}'
    assert mask(user, "a.json", number, "--redact") == b'{"card":"[CARD]"}'
    assert isinstance(json.loads(mask(user, "a.json", number))["card"], int)
    flags = ["--redact", "--delimiter", "["]
    assert mask(user, "a.csv", f'a[b\nx[5" {ANN}\n', *flags) == b'a[b\nx["5"" [EMAIL]"\n'


def test_titles_headers_and_keys_are_masked(user):
    table = f"For {ANN},,\n\nday,{ANN},{BOB}\nx,1,2\n"
    assert (
        mask(user, "a.csv", table, "--redact")
        == b"For [EMAIL],,\n\nday,[EMAIL 1],[EMAIL 2]\nx,1,2\n"
    )
    masked = json.loads(mask(user, "a.json", json.dumps({"by": ANN, "rows": [{ANN: 1, BOB: 2}]})))
    assert masked["by"] != ANN and masked["rows"][0][masked["by"]] == 1
    assert len(masked["rows"][0]) == 2 and BOB not in masked["rows"][0]


def test_joins_hold_across_csv_and_json(user):
    table = rows_of(mask(user, "a.csv", f"cid,mail\n4711,{ANN}\n4712,{BOB}\n", "--whole", "cid"))
    orders = json.dumps([{"buyer": {"id": 4712}, "note": f"from {BOB}"}])
    (order,) = json.loads(mask(user, "b.json", orders, "--whole", "buyer.id"))
    assert (str(order["buyer"]["id"]), order["note"]) == (
        table[1]["cid"],
        f"from {table[1]['mail']}",
    )
    assert table[0]["cid"] != table[1]["cid"] and table[1]["mail"] != BOB
    assert [row["cid"] for row in table] != ["4711", "4712"]
    assert stat.S_IMODE((user.state / "mask.key").stat().st_mode) == 0o600


def test_the_key_decides_the_pseudonyms(user):
    user.write("one", "sixteen bytes ok")
    user.write("two", b"\0\xff" * 20)
    one, again, two = (mask(user, "a.txt", ANN, "--key-file", key) for key in ("one", "one", "two"))
    assert one == again != two and not (user.state / "mask.key").exists()


def test_a_masked_file_scans_to_the_same_types(user):
    values = [ANN, CARD, "378282246310005", "DE89 3704 0044 0532 0130 00", "SSN 536-22-8714"]
    text = "\n".join(values)
    masked = mask(user, "a.txt", text)
    user.write("b.txt", masked)
    before, after = (user.json("data", "scan", name, expect=1) for name in ("a.txt", "b.txt"))
    assert [one["type"] for one in before["findings"]] == ["email", "card", "card", "iban", "ssn"]
    assert [one["type"] for one in after["findings"]] == ["email", "card", "card", "iban", "ssn"]
    assert not set(values) & set(masked.decode().split("\n"))


def test_fields_whole_and_keep(user):
    table = f"a,b,c\n{ANN},{ANN},k-1\n{BOB},,\n"
    expected = f"a,b,c\n[EMAIL],{ANN},[REDACTED]\n[EMAIL],,\n".encode()
    for flags in ["--keep", "b"], ["--field", "a"]:
        assert mask(user, "a.csv", table, "--redact", "--whole", "c", *flags) == expected


def test_no_cell_becomes_a_formula(user):
    phones = [f"{start}44 20 7946 {index:04}" for index in range(100) for start in ("+", "00")]
    table = "phone,code\n" + "".join(f"{phone},a={phone}\n" for phone in phones)
    masked = rows_of(mask(user, "a.csv", table, "--whole", "code"))
    for phone, row in zip(phones, masked, strict=True):
        assert row["phone"][0] not in "=+-@" or phone[0] == "+"
        assert row["code"][0] not in "=+-@"


def test_output_may_name_the_input_and_is_whole_or_absent(user):
    path = user.write("a.csv", f"a,b\nx,{ANN}\n")
    user.cloche("data", "mask", "a.csv", "--redact", "-o", "a.csv")
    assert path.read_text() == "a,b\nx,[EMAIL]\n"
    ragged = f"a,b\nx,{ANN}\ny\n"
    assert mask(user, "a.csv", ragged, expect=2) == b""
    mask(user, "a.csv", ragged, "-o", "a.csv", expect=2)
    assert path.read_text() == ragged


def test_k_anonymity_is_of_the_output(user):
    user.write("a.csv", "zip,mail\n" + f"1,{ANN}\n1,{BOB}\n" * 3 + f"2,{ANN}\n" * 2)
    words = ["data", "mask", "a.csv", "-o", "b.csv", "--quasi", "zip,mail"]
    assert user.json(*words)["k_anonymity"]["rows_in_classes_under_5"] == 8
    summary = user.json(*words, "--redact", "--min-k", "2")["k_anonymity"]
    assert (summary["k"], summary["classes"], summary["rows_in_classes_under_5"]) == (2, 2, 2)
    assert "k is 2, less than 3" in user.cloche(*words, "--min-k", "3", expect=1).stdout


def test_k_anonymity_of_the_census(user):
    data = public("adult/adult.data")
    user.write("adult.data", data)
    names = ",".join(["age", *"bcdefgh", "race", "sex", *"klmno"])
    flags = ["--columns", names, "--quasi", "age,race,sex", "--types", "email"]
    summary = user.json("data", "mask", "adult.data", *flags, "-o", "out")["k_anonymity"]
    rows = [line.split(b", ") for line in data.splitlines() if line]
    sizes = collections.Counter((row[0], row[8], row[9]) for row in rows).values()
    assert (summary["k"], summary["classes"]) == (min(sizes), len(sizes))
    assert summary["rows_in_classes_under_5"] == sum(size for size in sizes if size < 5)
    assert sum(band["rows"] for band in summary["sizes"]) == len(rows)
    assert (user.workspace / "out").read_bytes() == data


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--key-file", "a.csv"], "shorter than 16 bytes"),
        (["--key-file", "absent"], "cannot read the key"),
        (["--min-k", "2"], "--quasi"),
        (["--whole", "a", "--keep", "A"], "choose one"),
        (["--whole", "cid"], "no column 'cid'"),
        (["--keep", "cid"], "no column 'cid'"),
        (["--quasi", "a,cid"], "no column 'cid'"),
    ],
)
def test_bad_usage_is_named(user, flags, message):
    user.write("a.csv", "a,b\n1,2\n")
    done = user.cloche("data", "mask", "a.csv", *flags, expect=2)
    assert message in done.stderr and not done.stdout
