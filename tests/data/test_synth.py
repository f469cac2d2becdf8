"""`cloche data synth` from a schema. Check digits are worked out here from the public rules."""

import csv
import io
import ipaddress
import json
import re
import signal
import statistics
import unicodedata
import uuid
from collections import Counter, defaultdict
from datetime import date

import pytest
from support.host import CHECKOUT

TRAITS = (
    "name first_name last_name sex email username date_of_birth age address street city region "
    "postcode country country_code phone iban card national_id ssn ip ipv6 company url text"
).split()
PROFILE = "today: 2024-02-29\ncolumns:\n" + "".join(f"  {name}: {name}\n" for name in TRAITS)
PHONES = {
    "en_US": r"\d{3}-555-01\d\d",
    "en_GB": r"(020 7946|01(1[3-8]|[2-6]1) 496|0191 498|029 2018) 0\d{3}",
    "de_DE": r"(030 23125|040 66969|069 90009|089 99998|0221 4710)\d{3}",
    "fr_FR": r"(01 99 00|02 61 91|03 53 01|04 65 71|05 36 49) \d\d \d\d",
    "es_ES": r"9\d\d \d{3} \d{3}",
    "pt_BR": r"\(\d\d\) 1\d{3}-\d{4}",
    "ja_JP": r"0\d{1,2}-1\d{2,3}-\d{4}",
}


def synth(user, schema, *flags, **options):
    user.write("schema.yaml", schema)
    return user.cloche("data", "synth", "schema.yaml", *flags, **options)


def rows_of(user, schema, count, *flags):
    return json.loads(synth(user, schema, "--rows", count, "--to", "json", *flags).stdout)


def digits_of(text):
    return [int(one) for one in text if one.isdigit()]


def weighted(digits, weights):
    return sum(digit * weight for digit, weight in zip(digits, weights, strict=False))


def by_eleven(total):
    return 0 if total % 11 < 2 else 11 - total % 11


def passes_luhn(number):
    digits = digits_of(number)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * one, 10)) for one in digits[1::2])) % 10 == 0


def check_iban(iban, country):
    assert iban[:2] == country
    assert len(iban) == {"GB": 22, "DE": 22, "FR": 27, "ES": 24, "BR": 29}[country]
    assert int("".join(str(int(one, 36)) for one in iban[4:] + iban[:4])) % 97 == 1
    if country == "FR":
        assert int(iban[4:]) % 97 == 0
    if country == "ES":
        for part, control in (("00" + iban[4:12], iban[12]), (iban[14:], iban[13])):
            rest = 11 - weighted(digits_of(part), [1, 2, 4, 8, 5, 10, 9, 7, 3, 6]) % 11
            assert int(control) == {11: 0, 10: 1}.get(rest, rest)


def check_national_id(row):
    number, country = row["national_id"], row["country_code"]
    digits = digits_of(number)
    if country == "US":
        assert re.fullmatch(r"9\d\d-(?!00)[0-4]\d-(?!0000)\d{4}", number)
    elif country == "GB":
        assert re.fullmatch(r"QQ( \d\d){3} [A-D]", number)
    elif country == "DE":
        product = 10
        for digit in digits[:10]:
            product = ((digit + product) % 10 or 10) * 2 % 11
        assert (digits[0], len(set(digits[:10])), digits[10]) == (0, 9, (11 - product) % 10)
    elif country == "FR":
        born, sex = row["date_of_birth"], "2" if row["sex"] == "female" else "1"
        assert number[:7] == sex + born[2:4] + born[5:7] + row["postcode"][:2]
        assert int(number[13:]) == 97 - int(number[:13]) % 97
    elif country == "ES":
        assert number[8] == "TRWAGMYFPDXBNJZSQVHLCKE"[int(number[:8]) % 23]
    elif country == "BR":
        assert digits[9] == by_eleven(weighted(digits, range(10, 1, -1)))
        assert digits[10] == by_eleven(weighted(digits, range(11, 1, -1)))
    else:
        assert digits[11:] == [by_eleven(weighted(digits, [6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2]))]


@pytest.mark.parametrize("locale", PHONES)
def test_a_profile_agrees_with_itself_and_its_locale(user, locale):
    rows = rows_of(user, PROFILE, 600, "--locale", locale)
    sexes, places = defaultdict(set), defaultdict(set)
    for row in rows:
        assert set(row["name"].split()) == {row["first_name"], *row["last_name"].split()}
        assert re.fullmatch(r"[a-z._]+\d+@example\.(com|org|net)", row["email"])
        assert row["email"].startswith(row["username"] + "@")
        if locale != "ja_JP":
            family = unicodedata.normalize("NFD", row["last_name"].split()[0].casefold())
            assert family.encode("ascii", "ignore").decode() in row["email"]
        born = date.fromisoformat(row["date_of_birth"])
        assert 18 <= row["age"] == 2024 - born.year - ((born.month, born.day) > (2, 29)) <= 80
        assert all(row[part] in row["address"] for part in ("street", "city", "postcode"))
        assert row["country_code"] == locale[3:]
        assert re.fullmatch(PHONES[locale], row["phone"])
        assert passes_luhn(row["card"]) and len(row["card"]) == 16
        check_iban(row["iban"], "GB" if locale in ("en_US", "ja_JP") else locale[3:])
        check_national_id(row)
        assert re.match(r"(192\.0\.2|198\.51\.100|203\.0\.113)\.", row["ip"])
        assert ipaddress.ip_address(row["ipv6"]) in ipaddress.ip_network("2001:db8::/32")
        sexes[row["first_name"]].add(row["sex"])
        places[row["city"]].add((row["region"], row["postcode"][0], row["phone"][:3]))
    assert all(len(seen) == 1 for seen in [*sexes.values(), *places.values()])
    for column in ("email", "phone", "iban", "card", "national_id", "ssn", "ip", "ipv6", "url"):
        assert len({row[column] for row in rows}) == len(rows), column


def test_a_row_depends_on_the_seed_and_its_number_alone(user):
    schema = "seed: 5\nlocale: [en_US, ja_JP]\ncolumns: {name: name, n: integer, locale: locale}"
    rows = rows_of(user, schema, 200)
    assert {row["locale"] for row in rows} == {"en_US", "ja_JP"}
    assert rows_of(user, schema, 20) == rows[:20] != rows_of(user, schema, 20, "--seed", 0)
    wider = rows_of(user, schema.replace("{name", "{extra: uuid, name"), 200)
    assert [{key: row[key] for key in rows[0]} for row in wider] == rows


def test_general_types(user):
    schema = r"""
    fields:
      - {name: note, template: "{{ code }}/{id} \\{x}"}
      - {name: id, start: 10, step: 5}
      - uuid
      - {name: whole, type: integer, min: -3, max: 3}
      - {name: price, type: number, min: 0.07, max: 0.09}
      - {name: height, type: number, mean: 170, sd: 10, decimals: 1}
      - {name: pay, type: integer, distribution: lognormal, mean: 1000, sd: 500}
      - {name: active, type: boolean, chance: 20%, missing: 25%}
      - {name: tier, type: choice, values: [a, 2, never], weights: [3, 1, 0]}
      - {name: day, type: date, min: 1969-12-31, max: 1970-01-01, format: "%d/%m/%Y"}
      - {name: at, type: datetime, min: 2025-01-31T23:00, max: 2025-01-31}
      - {name: code, pattern: '?~-%#\#', unique: true}
      - {name: fixed, type: constant, value: 007}
      - {name: age, min: 30, max: 31}
    """
    rows = rows_of(user, schema, 4000)
    column = {name: [row[name] for row in rows] for name in rows[0]}
    assert column["id"] == list(range(10, 20010, 5))
    assert all(row["note"] == f"{row['code']}/{row['id']} {{x}}" for row in rows)
    assert {uuid.UUID(one).version for one in column["uuid"]} == {4}
    assert len(set(column["uuid"])) == len(set(column["code"])) == 4000
    assert all(re.fullmatch(r"[A-Z][a-z]-[1-9]\d#", code) for code in column["code"])
    assert all(re.fullmatch(r"2025-01-31T23:\d\d:\d\dZ", at) for at in column["at"])
    assert set(column["whole"]) == set(range(-3, 4))
    assert set(column["price"]) == {0.07, 0.08, 0.09}
    assert set(column["day"]) == {"31/12/1969", "01/01/1970"}
    assert (set(column["fixed"]), set(column["age"])) == ({"007"}, {30, 31})
    for name, mean, deviation in (("height", 170, 10), ("pay", 1000, 500)):
        assert statistics.mean(column[name]) == pytest.approx(mean, abs=deviation / 15)
        assert statistics.stdev(column[name]) == pytest.approx(deviation, rel=0.08)
    assert Counter(column["tier"]) == pytest.approx({"a": 3000, 2: 1000}, abs=100)
    expected = {None: 1000, True: 600, False: 2400}
    assert Counter(column["active"]) == pytest.approx(expected, abs=100)


def test_unique_uses_every_value_and_then_refuses(user):
    schema = "columns:\n  größe: {type: integer, min: 1, max: 50, unique: true}\n"
    assert sorted(row["größe"] for row in rows_of(user, schema, 50)) == list(range(1, 51))
    refusal = synth(user, schema, "--rows", 51, "-o", "out.csv", expect=2).stderr
    assert "schema.yaml:2:3: größe: it has only 50 values" in refusal
    assert not (user.workspace / "out.csv").exists()
    assert len(synth(user, schema, "--rate", 100000, expect=2).stdout.splitlines()) == 51


def test_all_formats_hold_the_same_rows(user):
    schema = (CHECKOUT / "examples/data/customers.yaml").read_text()
    for ending in ("csv", "tsv", "json", "jsonl"):
        result = synth(user, schema, "-o", f"out.{ending}", "--json")
        assert json.loads(result.stdout)["rows"] == 1000
    text = {path.suffix: path.read_text() for path in user.workspace.glob("out.*")}
    rows = list(csv.DictReader(io.StringIO(text[".csv"])))
    assert rows == list(csv.DictReader(io.StringIO(text[".tsv"]), delimiter="\t"))
    objects = json.loads(text[".json"], parse_float=str, parse_int=str)
    assert rows == [{key: value or "" for key, value in row.items()} for row in objects]
    assert json.loads(text[".json"]) == [json.loads(line) for line in text[".jsonl"].splitlines()]


def test_no_cell_is_a_formula(user):
    schema = 'columns: {"=a": {value: "=1+1"}, b: {value: -5}, c: {template: "@{b}"}}'
    assert synth(user, schema, "--rows", 1).stdout == "'=a,b,c\n'=1+1,-5,'@-5\n"
    assert rows_of(user, schema, 1) == [{"=a": "=1+1", "b": -5, "c": "@-5"}]


def start_stream(user, *flags):
    user.write("schema.yaml", "columns: [id]")
    return user.start([user.program, "data", "synth", "schema.yaml", *flags])


def test_a_stream_flows_until_its_reader_leaves(user):
    process = start_stream(user, "--rate", 2000)
    assert [process.stdout.readline() for _ in range(151)][-1] == "150\n"
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_slow_stream_is_flushed_and_ends_whole_when_stopped(user):
    process = start_stream(user, "--rate", 0.001, "--to", "json")
    assert process.stdout.readline() == "[\n"
    process.send_signal(signal.SIGTERM)
    assert (process.stdout.read(), process.wait()) == ('{"id":1}\n]\n', 0)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("rows: 5", "1:1: there are no columns"),
        ("locale: xx_YY\ncolumns: [id]", "1:9: locale: unknown locale 'xx_YY'"),
        ("today: 01/02/2024\ncolumns: [id]", "1:8: today: '01/02/2024' is not a date"),
        ("columns:\n  - {name: a, type: emial}", "2:21: columns: type: unknown type 'emial'; did"),
        ("columns:\n  a: name\n  name: emial\n  c: name", "3:3: name: type: unknown type"),
        ("columns:\n  a: {type: int, mni: 1}", "2:3: a: unknown key 'mni'; did you mean 'min'?"),
        ("columns:\n  a: {type: int, min: 9, max: 1}", "2:3: a: no value lies from min (9)"),
        ("columns:\n  a: {type: email, max: 1}", "2:3: a: this type does not take 'max'"),
        ("columns:\n  a: {type: date, min: 2023-02-29}", "2:3: a: min: '2023-02-29' is not a"),
        ("columns:\n  a: {type: city, unique: true}", "2:3: a: these values cannot be kept unique"),
        ("columns:\n  a: {type: city, missing: 5}", "2:3: a: missing: '5' is not from 0 to 1"),
        ("columns:\n  a: {values: [x, y], weights: [1]}", "2:3: a: weights: give a list"),
        ("columns:\n  a: {template: '{b}'}", "2:3: a: template: no column is named 'b'"),
        ("columns:\n  a: {template: '{a}'}", "2:3: a: template: 'a' is a template too"),
        ("columns:\n  a: {template: 'x{'}", "2:3: a: template: a '{' is not closed"),
        ("columns:\n  - name: id\n  - name: id", "3:11: id: two columns have this name"),
        ("columns:\n  age: {min: 9, max: 1}", "2:3: age: no age lies from 9 to 1"),
    ],
)
def test_a_bad_schema_is_refused_with_its_place(user, schema, message):
    result = synth(user, schema, expect=2)
    assert f"schema.yaml:{message}" in result.stderr and not result.stdout


def test_templates_cannot_grow_without_bound(user):
    doubling = "".join(f"  c{n + 1}: {{template: '{{c{n}}}{{c{n}}}'}}\n" for n in range(60))
    result = synth(user, "columns:\n  c0: uuid\n" + doubling, expect=2)
    assert "longer than 64 KiB" in result.stderr


def test_it_takes_a_schema_or_a_table(user):
    assert "either a schema" in user.cloche("data", "synth", expect=2).stderr
    assert "either a schema" in synth(user, "columns: [id]", "--like", "a.csv", expect=2).stderr
    assert "--to" in synth(user, "columns: [id]", "--format", "json", expect=2).stderr
