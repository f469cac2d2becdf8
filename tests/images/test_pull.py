"""Real skopeo: pulling from the tests' own registry, and the archives that it writes."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.host import need
from support.images import (
    ARCHITECTURE,
    Layout,
    digest,
    entry,
    folder,
    stored,
    tagged,
    tar,
)

BASE = tar(folder("etc"), entry("etc/name", "base"))
TOP = tar(folder("app"), entry("app/main", "top"))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        wanted = self.path.rsplit("/", 1)[1]
        wanted = self.server.tags.get(wanted, wanted)
        body = self.server.layout.files.get(f"blobs/sha256/{wanted[7:]}") if wanted else b"{}"
        self.send_response(200 if body else 404)
        if body and "/manifests/" in self.path:
            self.send_header("Content-Type", json.loads(body)["mediaType"])
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def registry():
    need("skopeo")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.layout, server.tags = Layout(), {}
        server.image = f"127.0.0.1:{server.server_port}/team/app"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def pull(host, *words, **options):
    runtime = {"XDG_RUNTIME_DIR": str(host.home), "XDG_DATA_HOME": str(host.home)}
    return host.json("image", "pull", "--no-tls-verify", *words, env=runtime, **options)


def diff_ids(image):
    return [layer["digest"] for layer in image["layers"]]


@pytest.mark.full
def test_pull_and_update(user, registry):
    layout = registry.layout
    platforms = [
        layout.image([layer], architecture=name)
        | {"platform": {"os": "linux", "architecture": name}}
        for layer, name in ((TOP, "s390x"), (BASE, ARCHITECTURE))
    ]
    first = registry.tags["1"] = layout.index(*platforms)["digest"]
    image = pull(user, f"{registry.image}:1")
    assert (image["name"], diff_ids(image)) == (f"{registry.image}:1", [digest(BASE)])
    registry.tags["1"] = layout.image([BASE, TOP])["digest"]
    newer = pull(user, f"{registry.image}:1")
    assert (len(newer["layers"]), newer["shared_layers"]) == (2, 1)
    assert pull(user, f"{registry.image}@{first}", "old")["digest"] == image["digest"]
    assert "--force" in pull(user, f"{registry.image}:1", "old", expect=2)["error"]


@pytest.mark.full
def test_a_failed_pull_leaves_nothing(user, registry):
    assert "could not fetch" in pull(user, f"{registry.image}:absent", expect=2)["error"]
    registry.tags["latest"] = registry.layout.image([BASE, tar(entry("../out"))])["digest"]
    assert "entry '../out'" in pull(user, registry.image, expect=2)["error"]
    plain = user.json("image", "pull", registry.image, expect=2)
    assert "--no-tls-verify" in plain["error"] and stored(user) == []


@pytest.mark.full
def test_what_skopeo_writes(user):
    need("skopeo")
    layout = Layout()
    layout.top(tagged(layout.image([BASE, TOP], {"Cmd": ["sh"]}), "1")).write(user, "source")
    for flags, target, name in [
        ("", "docker-archive:docker.tar:app:2", "app:2"),
        ("", "oci-archive:packed.tar:3", "packed:3"),
        ("--dest-compress-format zstd", "oci:layout:4", "layout:4"),
    ]:
        user.outside(f"skopeo copy -q {flags} oci:source:1 {target}")
        image = user.json("image", "import", target.split(":")[1])
        assert (image["name"], image["config"]) == (name, {"Cmd": ["sh"]})
        assert diff_ids(image) == [digest(BASE), digest(TOP)]


def test_without_skopeo(user):
    said = user.cloche("image", "pull", "127.0.0.1:1/app", env={"PATH": "/nowhere"}, expect=2)
    assert "apt-get install skopeo" in said.stderr and stored(user) == []
