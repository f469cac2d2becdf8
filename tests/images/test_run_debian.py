"""A real distribution: apt through the gate, its users, and the image that results."""

import shutil

import pytest
from support.debian_image import debian_tarball, repository
from support.host import need
from support.image_runs import give_ids, withhold_ids
from support.servers import Authority, Web

pytestmark = pytest.mark.full


@pytest.fixture
def mirror(tmp_path):
    need("openssl", "dpkg-deb")
    server = Web(authority=Authority(tmp_path))
    server.otherwise = lambda handler: handler.reply("", 404)
    for path, body in repository(tmp_path).items():
        server.routes[f"/.{path}"] = server.routes[path] = lambda h, body=body: h.reply(body)
    yield server
    server.stop()


def run_apt(host, mirror, command, *flags):
    host.cloche("image", "import", shutil.copy(debian_tarball(), host.folder), "debian")
    root = host.write(host.folder / "root.pem", mirror.authority.root.read_bytes())
    script = f"echo 'deb [trusted=yes] {mirror.url()} ./' > /etc/apt/sources.list; "
    script += f"apt-get update -o APT::Update::Error-Mode=any; {command}"
    reach = [*mirror.flags()[:-1], root, "--inspect", "api.test"]
    return host.inside(script, "--image", "debian", *reach, *flags)


def test_debian_installs_a_package_is_saved_and_starts_again(host, mirror):
    give_ids(host)
    command = "apt-get install -y greeter; adduser --disabled-password --gecos '' guest"
    assert "unsandboxed" not in run_apt(host, mirror, command, "--save-image", "greeting").stderr
    assert any(request.target.endswith("/greeter.deb") for request in mirror.requests)
    script = """
        su guest -c greet; runuser -u greeter greet; stat -c '%U %a' /usr/bin/greet
        dpkg-query -W greeter; test ! -e /etc/cloche
    """
    assert host.inside(script, "--image", "greeting").stdout.splitlines() == [
        "hello from guest",
        "hello from greeter",
        "greeter 2755",
        "greeter\t1.0",
    ]
    host.inside("greet", "--image", "debian", expect=127)


def test_apt_works_with_a_single_id(user, mirror):
    withhold_ids(user)
    done = run_apt(user, mirror, "apt-get install -y -d greeter; ls /var/cache/apt/archives")
    assert "greeter_1.0_all.deb" in done.stdout
