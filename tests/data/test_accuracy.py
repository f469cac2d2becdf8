"""Precision and recall of `cloche data scan` on the Presidio team's labelled texts.
docs/personal-data.md gives the method; run with -s to see the table."""

import json
import re
from collections import Counter

import pytest
from support.public import public_file

OUR_TYPE = {
    "EMAIL_ADDRESS": "email",
    "CREDIT_CARD": "card",
    "IBAN_CODE": "iban",
    "US_SSN": "ssn",
    "IP_ADDRESS": "ip",
    "PHONE_NUMBER": "phone",
    "US_DRIVER_LICENSE": "national_id",
    "DATE_TIME": "date_of_birth",
    "PERSON": "person",
    "STREET_ADDRESS": "address",
    "ZIP_CODE": "address",
    "GPE": "location",
    "ORGANIZATION": "organisation",
}
STRUCTURED = ["email", "card", "iban", "ssn", "ip"]
DEFAULT = [*STRUCTURED, "phone", "national_id", "date_of_birth", "person", "address", "secret"]
EVERY = [*DEFAULT, "location", "organisation"]
LABELLED = [*EVERY, "other"]
PRESIDIO_PRECISION, PRESIDIO_RECALL = 0.685, 0.603
WORD = re.compile(r"\w+")


class Score:
    def __init__(self):
        self.found, self.right = Counter(), Counter()
        self.labelled, self.recalled = Counter(), Counter()

    def add(self, findings, labels):
        for span in findings:
            self.found[span[0]] += 1
            self.right[span[0]] += matches(span, labels)
        for span in labels:
            self.labelled[span[0]] += 1
            self.recalled[span[0]] += matches(span, findings)

    def precision(self, kinds):
        return share(self.right, self.found, kinds)

    def recall(self, kinds):
        return share(self.recalled, self.labelled, kinds)

    def line(self, title, kinds):
        count = sum(self.labelled[kind] for kind in kinds)
        return f"{title:16}{count:7}{self.precision(kinds):11.3f}{self.recall(kinds):8.3f}"


def share(part, whole, kinds):
    return sum(part[kind] for kind in kinds) / max(sum(whole[kind] for kind in kinds), 1)


def matches(span, others):
    kind, start, end = span
    return any(kind == other and start < to and since < end for other, since, to in others)


def labels_of(text):
    return [
        (OUR_TYPE.get(span["entity_type"], "other"), span["start_position"], span["end_position"])
        for span in text["spans"]
    ]


def words_of(text, spans):
    return [
        (kind, *word.span())
        for kind, start, end in spans
        for word in WORD.finditer(text["full_text"], start, end)
    ]


def measure(user, types):
    contents = public_file("pii/texts.jsonl").read_bytes()
    user.write("texts.jsonl", contents)
    flags = ["--field", "full_text", "--types", ",".join(types)]
    result = user.json("data", "scan", "texts.jsonl", *flags, expect=1)
    texts = [json.loads(line) for line in contents.splitlines()]
    findings = [[] for _ in texts]
    for finding in result["findings"]:
        findings[finding["row"] - 1].append((finding["type"], finding["start"], finding["end"]))
    by_span, by_word = Score(), Score()
    for text, found in zip(texts, findings, strict=True):
        by_span.add(found, labels_of(text))
        by_word.add(words_of(text, found), words_of(text, labels_of(text)))
    return by_span, by_word


def show(score, types):
    print(f"\n{'':16} labels  precision  recall")
    for kind in types:
        if score.labelled[kind] or score.found[kind]:
            print(score.line(kind, [kind]))
    print(score.line("types asked for", types))
    print(score.line("every label", LABELLED))


@pytest.mark.parametrize("types", [DEFAULT, EVERY], ids=["default", "every"])
def test_accuracy_on_labelled_texts(user, types):
    score, by_word = measure(user, types)
    show(score, types)
    print(by_word.line("word by word", LABELLED))
    for kind in STRUCTURED:
        assert min(score.precision([kind]), score.recall([kind])) >= 0.95, kind
    assert min(score.precision(["phone"]), score.recall(["phone"])) >= 0.85
    for overall in (score, by_word):
        assert overall.precision(LABELLED) > PRESIDIO_PRECISION
        assert overall.recall(LABELLED) > PRESIDIO_RECALL


def test_census_rows_give_no_finding(user):
    user.write("adult.txt", public_file("adult/adult.data").read_bytes())
    result = user.json("data", "scan", "adult.txt", "--types", ",".join(DEFAULT))
    assert result["findings"] == []
