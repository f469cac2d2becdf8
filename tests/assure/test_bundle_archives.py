"""Archives that are no bundle, or that try to be more than one."""

import gzip
import os
import shutil
import signal
import tarfile
from pathlib import Path

import pytest
from support.bundle import Bundle, entry, signed_anew, statement_of
from support.host import CHECKOUT, children, snapshot, wait_until

FIXTURE = CHECKOUT / "tests/fixtures/bundle-1"
VERIFY = ["verify", "claim.tar", "--key", "signer.pem"]


@pytest.fixture
def bundle(user):
    shutil.copytree(FIXTURE, user.workspace, dirs_exist_ok=True)
    (user.folder / "tmp").mkdir()
    user.env["TMPDIR"] = str(user.folder / "tmp")
    return Bundle(FIXTURE / "claim.tar")


def refusal(user, archive, expect=1):
    user.write("claim.tar", archive)
    before = snapshot(user.folder)
    result = user.json(*VERIFY, expect=expect)
    assert snapshot(user.folder) == before
    return result.get("error") or result["problems"][0]


def test_only_the_listed_plain_files_are_unpacked(user, bundle):
    outside, listed = str(user.home / "planted"), "claim/result.json"
    contents = bundle.files.pop(listed)
    sparse = {"GNU.sparse.size": str(1 << 40), "GNU.sparse.map": "0,1", "GNU.sparse.numblocks": "1"}
    for extra, found in [
        (entry("../../home/planted", b"x"), "not a plain path"),
        (entry("claim/../../planted", b"x"), "not a plain path"),
        (entry(outside, b"x"), "not a plain path"),
        (entry(listed, type=tarfile.SYMTYPE, linkname=outside), "not a plain file"),
        (entry(listed, type=tarfile.LNKTYPE, linkname="proofs.json"), "not a plain file"),
        (entry(listed, type=tarfile.CHRTYPE, devmajor=1, devminor=3), "not a plain file"),
        (entry(listed, type=tarfile.FIFOTYPE), "not a plain file"),
        (entry("claim/folder", type=tarfile.DIRTYPE), "not a plain"),
        (entry(listed, b"x", pax_headers=sparse), "not a plain file"),
        (entry(listed, size=1 << 32), "claims more bytes"),
        (entry(listed, contents) * 2, "in the bundle twice"),
        (entry("manifest.json", bundle.manifest), "in the bundle twice"),
        (entry("claim/notes.txt", b"x"), "the manifest does not list it"),
        (entry(listed, contents) + bytes(1024) + entry("late", b"x"), "late was added"),
        (entry(listed, contents) + bytes(1024) + b"x" * 512, "damaged"),
        (b"", "result.json is missing"),
    ]:
        assert found in refusal(user, bundle.pack(extra))


def test_what_is_no_bundle_is_refused(user, bundle):
    whole = bundle.pack()
    for archive in (b"", b"claim: text\n", gzip.compress(whole)):
        assert "is not a bundle" in refusal(user, archive, expect=2)
    assert "cut short" in refusal(user, whole[:-2000])
    assert "does not start with a manifest" in refusal(user, entry("a") + whole)
    assert "at most 4 MiB" in refusal(user, entry("manifest.json", bytes(5 << 20)))
    assert "not a DSSE envelope" in refusal(user, entry("manifest.json", b"[]"))
    os.truncate(user.workspace / "claim.tar", 5 << 30)
    assert "larger than a bundle may be" in user.json(*VERIFY, expect=2)["error"]
    assert "cannot read" in user.json("verify", "none.tar", expect=2)["error"]


def test_a_signed_manifest_has_its_limits_too(user):
    user.write("claim.yaml", "claim: It works\nneeds: [fidelity]\n")
    user.write("signer.pem", user.cloche("key").stdout)
    user.cloche("claim", "claim.yaml", "--bundle", "claim.tar")
    bundle = Bundle(user.workspace / "claim.tar", user.state / "key.pem")
    files, manifest = bundle.files, bundle.manifest
    for name in ("../planted", "claim/..", "evidence/1/seal.json", "notes.txt"):
        bundle.files = files | {name: b""}
        assert "has no place" in refusal(user, bundle.sign().pack())
    bundle.files = files | {"claim/notes.txt": b""}
    assert "added after sealing" in refusal(user, bundle.sign().pack())
    bundle.files = files
    stray = [{"name": "stray", "folder": "evidence/1"}]
    assert "does not account for" in refusal(user, bundle.sign(evidence=stray).pack())
    assert "upgrade cloche" in refusal(user, bundle.sign(format=2).pack(), expect=2)
    many = statement_of(manifest) | {"subject": [{"name": f"claim/{n}"} for n in range(10001)]}
    bundle.manifest = signed_anew(manifest, many, bundle.key)
    assert "more than 10000 files" in refusal(user, bundle.pack())


def test_the_reader_is_confined_and_its_folder_goes_even_if_it_is_killed(user, bundle):
    reading, writing = os.pipe2(os.O_NONBLOCK)
    os.write(writing, bytes(1 << 20))  # fills the pipe, so that the page must wait
    os.set_blocking(writing, True)
    process = user.start([user.program, "report", *VERIFY[1:]], stdout=writing)
    temporary = user.folder / "tmp"
    (folder,) = wait_until(lambda: [path.parent for path in temporary.glob("*/proofs.json")])
    status = Path(f"/proc/{process.pid}/status").read_text()
    assert "Seccomp:\t2" in status and "NoNewPrivs:\t1" in status
    assert folder.stat().st_mode & 0o777 == 0o700
    assert children(process.pid)
    process.send_signal(signal.SIGKILL)
    wait_until(lambda: not folder.exists(), "the folder to go")
    os.close(reading)
    os.close(writing)
