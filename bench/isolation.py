"""How soon an image and a virtual machine start, each beside what it is built on, and gVisor."""

import ctypes
import json
import multiprocessing
import os
import shutil
import subprocess
from pathlib import Path

from harness import Contender, race, ratio, time_once
from measures import Bench

STOPS_AT_ONCE = "#include <sys/reboot.h>\nint main(void) { return reboot(RB_AUTOBOOT); }\n"
LAYERS = 12
NOBODY = 65534
CLONE_NEWNS = 0x20000


def compile_static(source: str, program: Path) -> None:
    program.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-static", "-xc", "-", "-o", program], input=source.encode(), check=True)


def gvisor(bench: Bench) -> list[Contender]:
    """None where it is missing, or will not run for this user."""
    program = shutil.which("runsc")
    flags = ["--network=none", "--ignore-cgroups", f"--root={bench.folder('runsc')}"]
    command = [program or "", *flags, *["--rootless"] * bool(os.getuid()), "do", "/bin/true"]
    if not program or subprocess.run(command, capture_output=True).returncode:
        print("gVisor: runsc is missing, or does not start here")
        return []
    return [Contender("gVisor", command, bench.small_workspace(), bench.environment())]


def cloche(bench: Bench, *words: str | Path) -> None:
    subprocess.run(
        [bench.cloche, *words],
        env=bench.environment(),
        cwd=bench.small_workspace(),
        check=True,
        capture_output=True,
    )


def make_small_image(bench: Bench) -> Path:
    """It has the host's /bin/true and its libraries, so that all contenders run the same."""
    root = bench.folder("image")
    listed = subprocess.check_output(["ldd", "/bin/true"], text=True).split()
    for path in ["/bin/true", *(word for word in listed if word.startswith("/"))]:
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    compile_static(
        "#include <sys/stat.h>\nint main(int n, char **v) { return mkdir(v[1], 0755); }\n",
        root / "bin/mkdir",
    )
    cloche(bench, "image", "import", root, "small")
    return root


def make_images(bench: Bench) -> None:
    root = make_small_image(bench)
    for index in range(100_000):
        folder = root / f"usr/share/d{index % 100}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"f{index}").write_bytes(b"x" * 10_000)
    cloche(bench, "image", "import", root, "layers1")
    shutil.rmtree(root)
    for count in range(1, LAYERS):
        names = ["--image", f"layers{count}", "--save-image", f"layers{count + 1}"]
        cloche(bench, "run", *names, "--", "/bin/mkdir", f"/layer{count}")
    os.sync()


def race_images(bench: Bench, descriptions: dict[str, str]) -> None:
    folder = bench.small_workspace()
    plain = bench.sandboxed("default", folder, "--", "/bin/true")
    images = [
        bench.sandboxed(about, folder, "--image", name, "--", "/bin/true")
        for name, about in descriptions.items()
    ]
    race([plain, *images], bench.rounds, 20)
    doctor = subprocess.check_output([bench.cloche, "doctor", "--json"], env=bench.environment())
    print(json.loads(doctor)["controls"]["image_users"]["detail"])
    for each in images:
        print(f"an image of {each.name}: {ratio(each, plain)} of {plain.median * 1e3:.2f} ms")


def image(bench: Bench) -> None:
    make_images(bench)
    large = {"layers1": "1 GB in 100,000 files", f"layers{LAYERS}": f"the same in {LAYERS} layers"}
    race_images(bench, {"small": "2 MB", **large})
    folder = bench.small_workspace()
    for peer in gvisor(bench):
        ours = bench.sandboxed("image", folder, "--image", "layers1", "--", "/bin/true")
        race([peer, ours], max(bench.rounds // 20, 3), 2)
        print(f"gVisor: {ratio(peer, ours)} of the image; {peer.median * 1e3:.0f} ms")


def race_with_lent_ids(bench: Bench) -> None:
    """The range exists only in this process's own mount namespace."""
    ranges = bench.scratch / "ranges"
    ranges.write_text(f"{NOBODY}:700000:65536\n")
    ranges.chmod(0o644)
    if ctypes.CDLL(None).unshare(CLONE_NEWNS):
        raise SystemExit("cannot make a mount namespace")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    for path in ("/etc/subuid", "/etc/subgid"):
        subprocess.run(["mount", "--bind", ranges, path], check=True)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    make_small_image(bench)
    race_images(bench, {"small": "2 MB, for a user with subordinate ids"})


def subids(bench: Bench) -> None:
    """Such a user's every start runs newuidmap and newgidmap. Root can lend one a range."""
    if os.getuid() or not shutil.which("newuidmap"):
        print("subordinate ids: lending them needs root and newuidmap; `image` uses your own")
        return
    bench.scratch.chmod(0o755)
    lent = Bench(bench.cloche, bench.folder("subids"), bench.rounds)
    os.chown(lent.scratch, NOBODY, NOBODY)
    child = multiprocessing.get_context("fork").Process(target=race_with_lent_ids, args=[lent])
    child.start()
    child.join()
    if child.exitcode:
        raise SystemExit("the user with subordinate ids could not be measured")


def qemu_words(bench: Bench, ours: Contender) -> list[str]:
    """The command line of a live run's QEMU."""
    command = [*ours.command[:-1], "sh", "-c", "echo; cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=ours.environment, cwd=bench.small_workspace(), stdin=pipe, stdout=pipe
    ) as run:
        if not run.stdout or not run.stdout.readline():
            raise SystemExit("no virtual machine starts; see `cloche doctor`")
        process = run.pid
        for _ in range(2):
            process = int(Path(f"/proc/{process}/task/{process}/children").read_text())
        return Path(f"/proc/{process}/cmdline").read_text().split("\0")[:-1]


def bare_boot(bench: Bench, name: str, words: list[str], kernel: str) -> Contender:
    """The same board, processors, memory and options; no device, module, sandbox or command."""
    initramfs = bench.scratch / "initramfs"
    compile_static(STOPS_AT_ONCE, bench.folder("bare") / "init")
    initramfs.write_bytes(
        subprocess.check_output(
            ["cpio", "--quiet", "-oHnewc"], input=b"init", cwd=bench.folder("bare")
        )
    )
    words = words[: words.index("-chardev")]
    words[words.index("-kernel") + 1] = kernel
    words[words.index("-initrd") + 1] = str(initramfs)
    return Contender(name, words, bench.small_workspace(), bench.environment())


def vm(bench: Bench) -> None:
    ours = bench.sandboxed("vm", bench.small_workspace(), "--isolation", "vm", "--", "/bin/true")
    words = qemu_words(bench, ours)
    time_once(ours)
    shown = subprocess.check_output([bench.cloche, "show", "last", "--json"], env=ours.environment)
    with Path(json.loads(shown)["record"], "events.jsonl").open() as events:
        machine = json.loads(events.readline())["machine"]
    peers = [bare_boot(bench, "the kernel as shipped", words, machine["kernel"]["path"])]
    for unpacked in (bench.scratch / "state").glob("kernels/*"):
        peers.append(bare_boot(bench, "the kernel decompressed", words, str(unpacked)))
    others = gvisor(bench)
    race([ours, *peers, *others], max(bench.rounds // 100, 3), 0)
    print(f"a virtual machine, by {machine['accelerator']}: {ours.median:.2f} s")
    for peer in peers:
        print(f"{ratio(ours, peer)} of a bare boot of {peer.name}, {peer.median:.2f} s")
    for peer in others:
        print(f"{ratio(ours, peer)} of gVisor, {peer.median:.2f} s")


MEASURES = {"image": image, "subids": subids, "vm": vm}
