"""E2B's interpreter SDKs, unmodified, with the host's pandas, matplotlib and Pillow."""

import json
import os
import shutil
import subprocess
import tempfile
from base64 import b64decode
from pathlib import Path
from unittest.mock import patch

import pytest
from e2b_code_interpreter import Sandbox
from support.host import CHECKOUT, PATIENCE, Host, need, ordinary_user
from support.serve import Server

from e2b import NotFoundException, TimeoutException

PNG = b"\x89PNG"


@pytest.fixture(scope="module")
def server(program):
    folder = Path(tempfile.mkdtemp(prefix="cloche-test-", dir="/var/tmp"))
    host = Host(program, folder, ordinary_user())
    with Server(host, "--pool=0") as running:
        with patch.dict(os.environ, running.e2b_variables(), E2B_DOMAIN="localhost"):
            yield running
    host.close()
    subprocess.run(["chmod", "-R", "u+rwX", folder])
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def sandbox(server):
    with Sandbox.create(envs={"FOR_ALL": "set"}) as made:
        yield made


@pytest.fixture(scope="module")
def science(sandbox):
    """Runs a cell that must succeed, and yields its results."""

    def run(code):
        execution = sandbox.run_code(code)
        assert not execution.error, execution.error.traceback
        return execution.results

    loaded = sandbox.run_code(
        "import datetime, numpy as np, pandas as pd, matplotlib.pyplot as plt, PIL.Image\n"
        "plt.rcParams['figure.figsize'] = 3, 2"
    )
    if loaded.error and loaded.error.name == "ModuleNotFoundError":
        pytest.skip(f"the host's Python lacks a library: {loaded.error.value}")
    return run


@pytest.fixture
def chart(science):
    def draw(code):
        (result,) = science(f"{code}\nplt.show()")
        assert b64decode(result.png).startswith(PNG)
        return result.chart

    return draw


def test_state_output_and_errors(sandbox):
    sandbox.run_code("x = 1")
    lines = []
    execution = sandbox.run_code("x += 1; print('a\u2028b'); x", on_stdout=lines.append)
    assert (execution.text, execution.logs.stdout) == ("2", ["a\u2028b\n"])
    assert [message.line for message in lines] == execution.logs.stdout
    error = sandbox.run_code("x / 0").error
    assert error.name == "ZeroDivisionError" and "x / 0" in error.traceback


def test_no_library_is_loaded_unasked(sandbox):
    context = sandbox.create_code_context()
    loaded = sandbox.run_code("import sys; list(sys.modules)", context=context).results[0].json
    assert not {"matplotlib", "pandas", "asyncio", "cloche_kernel.charts"} & set(loaded)


def test_variables_of_the_sandbox_and_of_a_cell(sandbox):
    code = "import os; os.getenv('FOR_ALL')"
    assert sandbox.run_code(code, envs={"FOR_ALL": "once"}).text == "once"
    assert sandbox.run_code(code).text == "set"


def test_other_languages(sandbox):
    need("node")
    sandbox.run_code("const n = await Promise.resolve(2)", language="js")
    assert sandbox.run_code("[n, n * 2]", language="javascript").results[0].json == [2, 4]
    sandbox.run_code("n=3", language="bash")
    execution = sandbox.run_code("echo $n; false", language="bash")
    assert (execution.logs.stdout, execution.error.value) == (["3\n"], "exit code 1")


def test_contexts_are_apart(sandbox):
    context = sandbox.create_code_context(cwd="/tmp")
    assert (context.language, context.cwd) == ("python", "/tmp")
    assert sandbox.run_code("import os; own = os.getcwd(); own", context=context).text == "/tmp"
    assert sandbox.run_code("own").error.name == "NameError"
    assert context.id in [each.id for each in sandbox.list_code_contexts()]
    sandbox.restart_code_context(context)
    assert sandbox.run_code("own", context=context).error.name == "NameError"
    sandbox.remove_code_context(context)
    assert context.id not in [each.id for each in sandbox.list_code_contexts()]
    with pytest.raises(NotFoundException):
        sandbox.run_code("1", context=context)


def test_a_timeout_interrupts_and_keeps_state(sandbox):
    sandbox.run_code("import time; kept = 5")
    with pytest.raises(TimeoutException):
        sandbox.run_code("time.sleep(600); kept = 0", timeout=0.3)
    assert sandbox.run_code("kept").text == "5"


def test_a_cell_that_ignores_interrupts_loses_its_state(sandbox):
    context = sandbox.create_code_context(language="bash")
    sandbox.run_code("mark=kept", context=context)
    with pytest.raises(TimeoutException):
        sandbox.run_code("trap '' INT; sleep 600", context=context, timeout=0.5)
    assert sandbox.run_code("echo ${mark:-lost}", context=context).logs.stdout == ["lost\n"]


def test_a_kernel_that_exits_is_replaced(sandbox):
    context = sandbox.create_code_context()
    error = sandbox.run_code("import os; os.kill(os.getpid(), 9)", context=context).error
    assert error.name == "InterpreterExited" and "137" in error.value
    assert sandbox.run_code("1 + 1", context=context).text == "2"


def test_a_sandbox_killed_in_a_cell(server):
    doomed = Sandbox.create()
    with pytest.raises(TimeoutException, match="killed"):
        doomed.run_code(
            "print(1); __import__('time').sleep(600)", on_stdout=lambda _: doomed.kill()
        )


def test_a_table(science):
    (table,) = science(
        "pd.DataFrame({'n': [1, 2], 'x': [.5, np.nan], 'day': pd.to_datetime(['2024-03-01', None]),"
        " 7: pd.array([None, 3], dtype='Int64')})"
    )
    days = ["2024-03-01T00:00:00", None]
    assert table.data == {"n": [1, 2], "x": [0.5, None], "day": days, "7": [None, 3]}
    assert table.is_main_result and "<table" in table.html and "NaN" in table.text
    (large,) = science("pd.DataFrame(np.zeros((1001, 1000)))")
    assert large.data is None and "1001 rows" in large.text
    (arrays,) = science("{'a': np.array([[1, np.inf]]), 'b': np.int8(2)}")
    assert arrays.json == {"a": [[1, None]], "b": 2}


def test_a_picture(science):
    results = science("image = PIL.Image.new('CMYK', (4, 4)); image.show(); image")
    assert [each.is_main_result for each in results] == [False, True]
    assert all(b64decode(each.png).startswith(PNG) for each in results)


def test_each_figure_is_shown_once(science):
    results = science(
        "plt.figure(); figure = plt.figure(); plt.plot([1]); plt.figure().gca(); figure"
    )
    assert [(bool(each.png), each.is_main_result) for each in results] == [(1, 1), (1, 0)]
    assert science("pass") == []


def test_line_chart(chart):
    line = chart(
        "plt.plot([1, 10], [3, np.nan], label='a'); plt.plot([1], [2]); plt.axhline(2)\n"
        "plt.xscale('log'); plt.title('T'); plt.xlabel('Time (s)'); plt.ylabel('Mass [kg]')"
    )
    assert (line.type, line.title, line.x_scale, line.y_scale) == ("line", "T", "log", "linear")
    assert (line.x_label, line.x_unit, line.y_unit) == ("Time (s)", "s", "kg")
    series = [(each.label, each.points) for each in line.elements]
    assert series == [("a", [(1, 3), (10, None)]), ("Line 1", [(1, 2)])]
    assert len(line.y_ticks) == len(line.y_tick_labels) > 1 and all(line.y_tick_labels)


def test_dates_and_categories_come_back_as_such(chart):
    line = chart("plt.plot([datetime.date(2024, 3, 1), datetime.date(2024, 3, 2)], ['lo', 'hi'])")
    assert (line.x_scale, line.y_scale) == ("datetime", "categorical")
    days = ["2024-03-01T00:00:00", "2024-03-02T00:00:00"]
    assert line.elements[0].points == list(zip(days, ["lo", "hi"], strict=True))
    line = chart("pd.Series([1, 2], pd.date_range('2024-03-01', periods=2)).plot()")
    assert line.elements[0].points == list(zip(days, [1, 2], strict=True))


def test_scatter_chart(chart):
    cloud = chart("plt.colorbar(plt.scatter([1, 2], [3, 4], c=[0, 1], label='p'))")
    assert cloud.type == "scatter"
    assert [(each.label, each.points) for each in cloud.elements] == [("p", [(1, 3), (2, 4)])]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("plt.bar(['a', 'b'], [1, 2], label='g'); plt.ylabel('v')", ["g a 1", "g b 2"]),
        ("plt.barh(['a', 'b'], [1, 2]); plt.xlabel('v')", ["Group 0 a 1", "Group 0 b 2"]),
        ("plt.bar([2020, 2021], [1, 2]); plt.ylabel('v')", ["Group 0 2020 1", "Group 0 2021 2"]),
        ("pd.DataFrame({'g': [1], 'h': [2]}, ['a']).plot.bar(ylabel='v')", ["g a 1", "h a 2"]),
    ],
)
def test_bar_chart(chart, code, expected):
    bars = chart(code)
    assert (bars.type, bars.y_label) == ("bar", "v")
    assert [f"{each.group} {each.label} {each.value:g}" for each in bars.elements] == expected


def test_several_axes(chart):
    whole = chart(
        "figure, (a, b, c) = plt.subplots(1, 3); figure.suptitle('All')\n"
        "a.pie([1, 3], labels=['x', 'y']); c.imshow([[1]]); c.set_title('Heat')\n"
        "b.boxplot([[1, 2, 3, 4, 100]]); b.set_xticklabels(['s'])"
    )
    pie, boxes, heat = whole.elements
    assert (whole.type, whole.title) == ("superchart", "All")
    assert [(each.label, each.angle) for each in pie.elements] == [("x", 90), ("y", 270)]
    figures = {"min": 1, "first_quartile": 2, "median": 3, "third_quartile": 4, "max": 4}
    assert vars(boxes.elements[0]) == {"label": "s", **figures, "outliers": [100]}
    assert (heat.type, heat.title) == ("unknown", "Heat")


SCRIPT = """
const { Sandbox } = require("@e2b/code-interpreter");
(async () => {
  const sandbox = await Sandbox.connect(process.argv[1]), seen = {};
  const failure = (promise) => promise.then(() => "none", (error) => error.name);
  const context = await sandbox.createCodeContext({ language: "javascript" });
  await sandbox.runCode("let n = 20", { context });
  seen.late = await failure(sandbox.runCode("for (;;);", { context, timeoutMs: 300 }));
  seen.text = (await sandbox.runCode("n + 1", { context })).text;
  await sandbox.restartCodeContext(context);
  seen.error = (await sandbox.runCode("n", { context })).error.name;
  await sandbox.removeCodeContext(context);
  const { results } = await sandbox.runCode("plt.bar(['a'], [2]); pd.DataFrame({'a': [1]})");
  [seen.data, seen.bars] = [results[0].data, results[1].chart.elements];
  const doomed = await Sandbox.create();
  const onStdout = () => doomed.kill();
  seen.killed = await failure(doomed.runCode("echo; sleep 600", { language: "bash", onStdout }));
  console.log(JSON.stringify(seen));
})();
"""


def test_the_javascript_sdk(server, sandbox, science):
    need("node")
    node, packages = CHECKOUT / ".tools/node/bin/node", CHECKOUT / ".tools/e2b-js"
    if not (node.exists() and packages.exists()):
        pytest.skip("E2B's JavaScript SDK is not in .tools; scripts/test --full fetches it")
    command = [node, "-e", SCRIPT, sandbox.sandbox_id]
    done = subprocess.run(command, cwd=packages, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "late": "TimeoutError",
        "text": "21",
        "error": "ReferenceError",
        "data": {"a": [1]},
        "bars": [{"group": "Group 0", "label": "a", "value": 2}],
        "killed": "TimeoutError",
    }
