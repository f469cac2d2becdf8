"""inspect eval examples/inspect/orders.py --model PROVIDER/MODEL"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState, generate, use_tools
from inspect_ai.tool import bash, python
from inspect_ai.util import sandbox

ORDERS = {"12": "item,count\npears,5\nplums,7\n", "40": "item,count\nfigs,42\nfigs,-2\n"}


@scorer(metrics=[accuracy()])
def wrote_total() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        try:
            total = (await sandbox().read_file("report/total.txt")).strip()
        except FileNotFoundError:
            return Score(value=INCORRECT, explanation="It wrote no file.")
        return Score(value=CORRECT if total == target.text else INCORRECT, answer=total)

    return score


@task
def orders() -> Task:
    return Task(
        dataset=[
            Sample(
                input="Add up the counts in orders.csv, and write the sum to report/total.txt.",
                target=total,
                files={"orders.csv": table},
                setup="mkdir report",
            )
            for total, table in ORDERS.items()
        ],
        solver=[use_tools(bash(timeout=60), python(timeout=60)), generate()],
        scorer=wrote_total(),
        message_limit=20,
        sandbox="cloche",  # finds cloche.yaml beside this file
    )
