"""Images for tests: layers, OCI layouts and `docker save` archives."""

import gzip
import hashlib
import io
import json
import platform
import shutil
import subprocess
import tarfile
from functools import cache
from pathlib import Path

from support.host import need

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"


def entry(name, data=b"", kind=tarfile.REGTYPE, mode=0o644, **fields):
    info = tarfile.TarInfo(name)
    data = data.encode() if isinstance(data, str) else data
    info.type, info.mode, info.size = kind, mode, len(data)
    for key, value in fields.items():
        setattr(info, key, value)
    return info, data


def folder(name, mode=0o755, **fields):
    return entry(name, kind=tarfile.DIRTYPE, mode=mode, **fields)


def symlink(name, target):
    return entry(name, kind=tarfile.SYMTYPE, mode=0o777, linkname=target)


def hard_link(name, target):
    return entry(name, kind=tarfile.LNKTYPE, linkname=target)


def tar(*entries, form=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for info, data in entries:
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def configuration(layers, settings=None, **fields):
    rootfs = {"type": "layers", "diff_ids": [digest(layer) for layer in layers]}
    config = {"architecture": ARCHITECTURE, "os": "linux", "config": settings or {}}
    return json.dumps(config | {"rootfs": rootfs} | fields).encode()


class Layout:
    """An OCI layout, built up in memory."""

    def __init__(self):
        self.files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(self, data, kind):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        self.files["blobs/sha256/" + digest(data)[7:]] = data
        return {"mediaType": kind, "digest": digest(data), "size": len(data)}

    def image(self, layers, settings=None, **fields):
        config = configuration(layers, settings, **fields)
        kind = "application/vnd.oci.image.layer.v1.tar+gzip"
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self.blob(config, "application/vnd.oci.image.config.v1+json"),
            "layers": [self.blob(gzip.compress(layer, 1, mtime=0), kind) for layer in layers],
        }
        return self.blob(manifest, MANIFEST)

    def index(self, *manifests):
        return self.blob({"schemaVersion": 2, "mediaType": INDEX, "manifests": manifests}, INDEX)

    def top(self, *manifests):
        self.files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": manifests}).encode()
        return self

    def archive(self):
        return tar(*(entry(name, data) for name, data in self.files.items()))

    def write(self, host, path):
        for name, data in self.files.items():
            host.write(f"{path}/{name}", data)
        return host.workspace / path


def tagged(descriptor, tag):
    return descriptor | {"annotations": {"org.opencontainers.image.ref.name": tag}}


def oci_archive(layers, settings=None, **fields):
    layout = Layout()
    return layout.top(layout.image(layers, settings, **fields)).archive()


def import_layers(host, name, layers, settings=None, **options):
    """`settings` is the configuration's `config`: Env, Entrypoint, Cmd, User, WorkingDir."""
    path = host.write(host.folder / "layers.tar", oci_archive(layers, settings))
    return host.json("image", "import", path, name, **options)


@cache
def busybox_layer():
    """A root that runs: busybox with its applets, and the users root and app (1000)."""
    need("busybox")
    program = Path(shutil.which("busybox"))
    applets = subprocess.run([program, "--list"], capture_output=True, text=True).stdout.split()
    return tar(
        *(folder(name) for name in ("bin", "etc", "home", "usr", "usr/bin", "var")),
        folder("root", 0o700),
        folder("tmp", 0o1777),
        folder("home/app", uid=1000, gid=1000),
        entry("etc/passwd", "root:x:0:0::/root:/bin/sh\napp:x:1000:1000::/home/app:/bin/sh\n"),
        entry("etc/group", "root:x:0:\napp:x:1000:\n"),
        entry("bin/busybox", program.read_bytes(), mode=0o755),
        *(symlink(f"bin/{name}", "busybox") for name in applets if name != "busybox"),
    )


def tiny_image(host, name="tiny", *entries, settings=None, **options):
    """Imports the busybox root, with `entries` as a second layer. Returns its description."""
    layers = [busybox_layer(), *([tar(*entries)] if entries else [])]
    return import_layers(host, name, layers, settings, **options)


def docker_archive(*images):
    """The form before Docker 25. Each image is (tags, layers); a repeated layer is a link."""
    entries, manifest, seen = [], [], {}
    for tags, layers in images:
        config = configuration(layers)
        paths = []
        for layer in layers:
            paths.append(f"{len(entries):064x}/layer.tar")
            earlier = seen.setdefault(layer, paths[-1])
            is_new = earlier == paths[-1]
            entries.append(entry(earlier, layer) if is_new else symlink(paths[-1], f"../{earlier}"))
        entries.append(entry(digest(config)[7:] + ".json", config))
        manifest.append({"Config": entries[-1][0].name, "RepoTags": tags, "Layers": paths})
    return tar(*entries, entry("manifest.json", json.dumps(manifest)))


def stored(host):
    """All that the store holds, leftovers included."""
    return sorted(str(path.relative_to(host.state)) for path in host.state.glob("images/*/*"))


def layer_folders(host, name):
    stack = json.loads((host.state / f"images/names/{name}.json").read_text())["stack"]
    return [host.state / "images/layers" / layer for layer in stack]


def import_bytes(host, data, *words, **options):
    return host.json("image", "import", host.write("source.tar", data), *words, **options)


def refusal(host, data, *words, **options):
    """The message of an import that must be refused, and leave nothing."""
    before = stored(host)
    message = import_bytes(host, data, *words, expect=2, **options)["error"]
    assert stored(host) == before
    return message
