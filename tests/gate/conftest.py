import shutil
import tempfile
from pathlib import Path

import pytest
from support.host import need
from support.servers import Authority, Server, Web


@pytest.fixture(scope="session")
def authority():
    need("openssl", "curl")
    folder = Path(tempfile.mkdtemp(prefix="cloche-ca-", dir="/var/tmp"))
    folder.chmod(0o755)
    yield Authority(folder)
    shutil.rmtree(folder)


@pytest.fixture
def started():
    """Stops each server that is passed through it."""
    servers = []
    yield lambda server: servers.append(server) or server
    for server in servers:
        server.stop()


@pytest.fixture
def web(started):
    need("curl")
    return started(Web())


@pytest.fixture
def secure(started, authority):
    return started(Web(authority=authority))


@pytest.fixture
def tcp(started):
    return lambda talk, **options: started(Server(talk, **options))
