"""Takes bundles apart, and puts them together again as the holder of the signing key could."""

import base64
import hashlib
import io
import json
import subprocess
import tarfile
import tempfile

from support.host import need


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def encoded(data):
    return base64.b64encode(data).decode()


def sign(key, message):
    need("openssl")
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(message)
        words = ["openssl", "pkeyutl", "-sign", "-rawin", "-inkey", key, "-in", file.name]
        return subprocess.run(words, check=True, capture_output=True).stdout


def statement_of(envelope):
    return json.loads(base64.b64decode(json.loads(envelope)["payload"]))


def signed_anew(envelope, statement, key):
    envelope, payload = json.loads(envelope), json.dumps(statement)
    kind = envelope["payloadType"]
    message = f"DSSEv1 {len(kind)} {kind} {len(payload)} {payload}"
    envelope["payload"] = encoded(payload.encode())
    envelope["signatures"][0]["sig"] = encoded(sign(key, message.encode()))
    return json.dumps(envelope).encode()


def subjects(files):
    return [{"name": name, "digest": {"sha256": sha256(data)}} for name, data in files.items()]


def split(leaves):
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return leaves[:half], leaves[half:]


def tree_root(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    return hashlib.sha256(b"\1" + b"".join(map(tree_root, split(leaves)))).digest()


def audit_path(leaves, index):
    if len(leaves) == 1:
        return []
    left, right = split(leaves)
    if index < len(left):
        return [*audit_path(left, index), tree_root(right).hex()]
    return [*audit_path(right, index - len(left)), tree_root(left).hex()]


def entry(name, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    for field, value in fields.items():
        setattr(info, field, value)
    return info.tobuf() + data + bytes(-len(data) % 512)


class Bundle:
    def __init__(self, path, key=None):
        self.key = key
        with tarfile.open(fileobj=io.BytesIO(path.read_bytes())) as tar:
            self.files = {each.name: tar.extractfile(each).read() for each in tar}
        self.manifest = self.files.pop("manifest.json")

    def pack(self, *more):
        files = {"manifest.json": self.manifest} | self.files
        return b"".join([*(entry(*file) for file in files.items()), *more, bytes(1024)])

    def sign(self, **predicate):
        statement = statement_of(self.manifest) | {"subject": subjects(self.files)}
        statement["predicate"] |= predicate
        self.manifest = signed_anew(self.manifest, statement, self.key)
        return self

    def record(self, folder):
        """Takes it out."""
        names = [name for name in self.files if name.startswith(folder + "/")]
        return {name[len(folder) + 1 :]: self.files.pop(name) for name in names}

    def put(self, folder, record):
        self.files |= {f"{folder}/{name}": data for name, data in record.items()}

    @property
    def result(self):
        return json.loads(self.files["claim/result.json"])

    def reseal(self, result):
        """Yields the digests of the claim's old seal and of its new one."""
        record = self.record("claim") | {"result.json": json.dumps(result).encode()}
        old = record.pop("seal.json")
        new = signed_anew(old, statement_of(old) | {"subject": subjects(record)}, self.key)
        self.put("claim", record | {"seal.json": new})
        return sha256(old).encode(), sha256(new).encode()

    def checkpoint(self, size=None):
        heading, *lines = self.files["ledger.jsonl"].splitlines()
        origin, *_, signature = json.loads(heading)["checkpoint"].splitlines()
        text = f"{origin}\n{len(lines[:size])}\n{encoded(tree_root(lines[:size]))}\n"
        lead, old = signature.rsplit(" ", 1)
        new = base64.b64decode(old)[:4] + sign(self.key, text.encode())
        return f"{text}\n{lead} {encoded(new)}\n"

    def forge(self, result):
        """Seals another result, and mends the ledger's last entry, checkpoint and proofs."""
        self.files["ledger.jsonl"] = self.files["ledger.jsonl"].replace(*self.reseal(result))
        heading, *lines = self.files["ledger.jsonl"].splitlines()
        heading = json.dumps(json.loads(heading) | {"checkpoint": self.checkpoint()}).encode()
        self.files["ledger.jsonl"] = b"\n".join([heading, *lines, b""])
        proofs = json.loads(self.files["proofs.json"])
        for proof in proofs["proofs"]:
            proof |= {"entry": lines[proof["index"]].decode()}
            proof |= {"path": audit_path(lines, proof["index"])}
        self.files["proofs.json"] = json.dumps(proofs).encode()
        return self.sign()
