"""Reads and rewrites ledgers as the docs describe them, with none of cloche's code."""

import hashlib
import json


def entries_file(host):
    return host.state / "ledger" / "entries.jsonl"


def lines(host):
    return entries_file(host).read_bytes().splitlines()


def entries(host):
    return [json.loads(line) for line in lines(host)]


def write_lines(host, new):
    entries_file(host).write_bytes(b"".join(line + b"\n" for line in new))


def leaf(line):
    return hashlib.sha256(b"\0" + line).digest()


def root(leaves):
    if len(leaves) == 1:
        return leaf(leaves[0])
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + root(leaves[:split]) + root(leaves[split:])).digest()


def chained(items):
    """Lines with fresh indices and links, as someone who knows the format would forge them."""
    previous = bytes(32)
    for index, item in enumerate(items):
        line = json.dumps(item | {"index": index, "prev": previous.hex()}, separators=(",", ":"))
        previous = leaf(line.encode())
        yield line.encode()


def run(host, command="true", expect=0, **options):
    """Runs a sandbox, and yields its id."""
    host.cloche("run", "--no-workspace", "--", command, expect=expect, **options)
    return (host.state / "last").read_text()


def scan(host, **options):
    """Work that ends with a checkpoint."""
    host.write("rows.txt", "nothing personal\n")
    return host.cloche("data", "scan", "rows.txt", "--record", **options)


def hold(host, name="held.txt"):
    return host.write(name, host.cloche("ledger", "checkpoint").stdout)


def problems(host, *flags, **options):
    return "\n".join(host.json("ledger", "verify", *flags, expect=1, **options)["problems"])


def fresh_runner(host, name):
    """The options for a command in a new state folder that has the same signing key."""
    options = {"env": {"CLOCHE_HOME": str(host.home / name)}}
    host.cloche("key", "import", "-", input=(host.state / "key.pem").read_text(), **options)
    return options
