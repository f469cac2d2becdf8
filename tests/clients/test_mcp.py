"""The official MCP client, on both transports and in both forms of the protocol."""

import re
from base64 import b64decode

import anyio
import pytest
from mcp.client.oauth import BearerAuth
from support.host import PATIENCE, PYTHON, processes_with, wait_until
from support.serve import Server

from mcp import Client, MCPError, StdioServerParameters

FORMS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
TOOLS = "run_code run_command read_file write_file list_files create_sandbox kill_sandbox".split()


def on_stdio(host, mode, *flags):
    host.hand_over()
    drop = ["setpriv", f"--reuid={host.uid}", f"--regid={host.gid}", "--clear-groups"]
    is_switched = host.uid != host.program.stat().st_uid
    command, *words = [*(drop if is_switched else []), str(host.program), "mcp", *flags]
    return Client(
        StdioServerParameters(command=command, args=words, env=host.env, cwd=host.workspace),
        mode=mode,
        read_timeout_seconds=PATIENCE,
    )


def text_of(result):
    return "".join(block.text for block in result.content if block.type == "text")


async def use_tools(client, **where):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments | where)
        assert not result.is_error, result
        return text_of(result)

    assert client.server_info.name == "cloche"
    assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
    await call("write_file", path="data/n.txt", content="20\n")
    await call("run_code", code="n = int(open('data/n.txt').read())")
    assert await call("run_code", code="print('é'); n + 1") == "é\n21\n"
    assert await call("run_command", command="cat - data/n.txt | tee copy", stdin="1") == "120\n"
    assert await call("read_file", path="copy") == "120\n"
    assert "/home/user/data/n.txt\t3\n" in await call("list_files", depth=2)
    failed = await client.call_tool("run_code", {"code": "n / 0"} | where)
    assert failed.is_error and "ZeroDivisionError" in text_of(failed)
    with pytest.raises(MCPError, match="Unknown tool"):
        await client.call_tool("no_such_tool", {})

    async with anyio.create_task_group() as group:
        endless = {"code": "open('begun', 'w').close()\nwhile True: pass", "timeout": 3600}
        group.start_soon(client.call_tool, "run_code", endless | where)
        await call("run_command", command="until [ -e begun ]; do sleep .01; done")
        group.cancel_scope.cancel()
    assert await call("run_code", code="n") == "20\n"


@pytest.mark.parametrize("mode", FORMS)
def test_stdio(host, mode):
    async def session():
        async with on_stdio(host, mode) as client:
            assert client.protocol_version == FORMS[mode]
            await use_tools(client)

    anyio.run(session)
    wait_until(lambda: not processes_with(f"{host.program}-server\0mcp"))
    host.cloche("verify", "last")


@pytest.mark.parametrize("mode", FORMS)
def test_http(user, mode):
    async def session(server):
        auth = BearerAuth(server.operator.token)
        async with Client(
            f"{server.url}/mcp", auth=auth, mode=mode, read_timeout_seconds=PATIENCE
        ) as client:
            assert client.protocol_version == FORMS[mode]
            first = text_of(await client.call_tool("run_command", {"command": "true"}))
            where = {"sandbox_id": re.search(r"\[sandbox_id: (.+)\]", first)[1]}
            await use_tools(client, **where)
            assert not (await client.call_tool("kill_sandbox", where)).is_error
            assert (await client.call_tool("list_files", where)).is_error
            return where["sandbox_id"]

    with Server(user, "--pool=0") as server:
        user.cloche("verify", anyio.run(session, server))


def test_a_chart_comes_back_as_an_image(user):
    if user.call([PYTHON, "-c", "import matplotlib"], expect=None).returncode:
        pytest.skip("the host's Python has no matplotlib")
    code = "import matplotlib.pyplot as p; p.plot([1, 2]); p.savefig('c.png'); p.show(); print('z')"

    async def session():
        async with on_stdio(user, "2026-07-28") as client:
            drawn = await client.call_tool("run_code", {"code": code})
            return drawn.content, (await client.call_tool("read_file", {"path": "c.png"})).content

    (*_, shown, after), (saved,) = anyio.run(session)
    assert after.text == "z\n"
    for image in (shown, saved):
        assert image.mime_type == "image/png" and b64decode(image.data).startswith(b"\x89PNG")
