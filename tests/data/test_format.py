"""A record of result format 1 keeps opening, and a mask's key keeps its pseudonyms."""

import shutil

from support.host import CHECKOUT


def test_an_old_record_verifies_and_reports(user):
    shutil.copytree(CHECKOUT / "tests/fixtures/result-1", user.workspace, dirs_exist_ok=True)
    old = ["./record", "--key", "public.pem"]
    user.cloche("verify", *old)
    assert user.show("./record")["kind"] == "data mask"
    assert "iban" in user.cloche("report", *old).stdout


def test_an_old_key_gives_the_same_pseudonyms(user):
    """Files masked by two releases must still join."""
    shutil.copytree(CHECKOUT / "tests/fixtures/result-1", user.workspace, dirs_exist_ok=True)
    masked = user.cloche("data", "mask", "people.csv", "--key-file", "key.txt", "--whole", "id")
    assert masked.stdout == (user.workspace / "masked.csv").read_text()
