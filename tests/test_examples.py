"""The examples do what they say."""

import re
import runpy
from pathlib import Path

import nbformat
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"

LEFT_RUNNING = """
import psutil, threading
assert not psutil.Process().children()
assert not [each for each in threading.enumerate() if "rich" in type(each).__module__]
"""


def test_the_notebook_runs_and_shows_its_results(tmp_path):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(LEFT_RUNNING))
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    scenario, results, _, figure, trace, _ = (
        cell.outputs for cell in notebook.cells if cell.cell_type == "code"
    )
    assert "replications = 10" in scenario[-1].data["text/plain"]
    assert "majority" in results[-1].data["text/html"]
    assert "image/png" in figure[-1].data
    assert "subject_truth" in trace[-1].data["text/html"]
    assert not any(output.output_type == "stream" for output in [*results, *figure])


def test_the_exercise_tells_its_solutions_from_blank_and_wrong_answers(tmp_path):
    notebook = nbformat.read(EXAMPLES / "exercise.ipynb", as_version=4)
    questions = [cell.source for cell in notebook.cells if cell.source.startswith("answer_")]
    solutions = re.search(r"```python\n(.*?)```", notebook.cells[-1].source, re.DOTALL)[1]
    solved = [question.partition("\n")[2] for question in questions]
    wrong = questions[0].replace("None", "0.9")
    notebook.cells += map(nbformat.v4.new_code_cell, [solutions, *solved, wrong])
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.text for output in outputs if output.output_type == "stream")
    verdicts = [re.split("[.:]", line)[0] for line in printed.splitlines()]
    assert verdicts == ["Not answered yet"] * 6 + ["Right"] * 6 + ["Not quite"]


def test_q_learning_beats_random_on_unseen_worlds():
    example = runpy.run_path(str(EXAMPLES / "q_learning.py"))
    _, gain = example["compare"](example["train"](steps=10_000), replications=6)
    assert gain["low"].item() > 10
