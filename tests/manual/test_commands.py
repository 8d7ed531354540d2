"""Every `emptor` command in the README and the manual runs, at a small size.

A page's commands run in order in one folder, whether they stand in a block or in a sentence. A
block with a title is a file that the reader writes. A file that the reader is assumed to have comes
from `readers_files` or from the clone, and any other CSV file is a simulated rating log.
"""

import multiprocessing
import os
import re
import shlex
import shutil
import signal
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from itertools import dropwhile, groupby, takewhile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from small import simulated_log
from typer.main import get_command

import scenarios
from market.support.errors import InputError
from scenarios.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
READERS_FILES = Path(__file__).parent / "readers_files"
COMMANDS = get_command(app).commands

SMALL_OPTIONS = {
    "--jobs": ["1"],
    "--trials": ["2"],
    "--runs": ["2"],
    "--seconds": ["0.05"],
    "--quick": [],
    "--port": ["0"],
    "--no-open": [],
}
MOST_REPLICATIONS, MOST_ROUNDS, MOST_MARKETS = 2, 4, 2

CODE = re.compile(
    r'^ *```(?P<language>\w*)(?: title="(?P<title>.+?)")?\n(?P<block>.*?)^ *```$|`(?P<span>[^`]+)`',
    re.MULTILINE | re.DOTALL,
)
CALL = re.compile(r"(?:^|[\s/(])emptor +[a-z-]")
PLACEHOLDER = re.compile(r"(?<![\w=.-])[A-Z]{3,}\b|…")
ASSIGNMENT = re.compile(r"[A-Z_]+=")


def steps(text):
    """A page's files and shell commands in order, as (name, content) and (None, words)."""
    for code in CODE.finditer(text):
        if code["title"]:
            yield code["title"], code["block"]
        elif code["language"] not in ("python", "toml", "mermaid"):
            for line in (code["block"] or code["span"]).replace("\\\n", " ").splitlines():
                if CALL.search(line) or code["language"] == "sh":
                    yield from ((None, words) for words in simple_commands(line))


def simple_commands(line):
    """The words of each command in a line of shell, without any redirection."""
    words = shlex.shlex(line.removeprefix("$ "), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    for between, command in groupby(words, lambda word: word in ("&&", "||", ";", "|", "&")):
        if not between:
            yield list(takewhile(lambda word: word not in (">", ">>"), command))


def options_of(name):
    return {o: each for each in COMMANDS[name].params for o in (*each.opts, *each.secondary_opts)}


def is_only_a_mention(name, arguments):
    """Whether a command is left for the reader to complete, as `emptor report DIR` is."""
    if not arguments:
        return any(parameter.required for parameter in COMMANDS[name].params)
    last = options_of(name).get(arguments[-1]) if arguments[-1].startswith("--") else None
    return bool(last and not last.is_flag) or any(map(PLACEHOLDER.match, arguments))


@pytest.fixture
def small_scenarios(monkeypatch):
    """Each scenario is checked at its own size, and then cut down."""
    check = scenarios.Scenario.model_validate

    def cut_down(keys):
        whole = check(keys)
        arrivals = [group.arrives for group in whole.sellers.groups + whole.advisors.groups]
        sizes = {"replications": min(whole.replications, MOST_REPLICATIONS)}
        if whole.buyers:  # A bank's rounds are cheap, and its paper's tables name the hundredth.
            sizes["rounds"] = min(whole.rounds, max([MOST_ROUNDS, *arrivals]))
        sweep = dict(whole.sweep or {})
        if "random" in sweep:
            sweep["random"] = {"markets": MOST_MARKETS}
        if "cases" in sweep:
            tables = [name for name, case in sweep["cases"].items() if isinstance(case, dict)]
            dropped = tables[MOST_MARKETS - 1 : -1]
            sweep["cases"] = {n: case for n, case in sweep["cases"].items() if n not in dropped}
        return check(keys | sizes | ({"sweep": sweep} if sweep else {}))

    monkeypatch.setattr(scenarios.Scenario, "model_validate", cut_down)


@contextmanager
def cluster():
    """The address of a Dask scheduler on loopback, whose worker is a thread of this process."""
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as local:
        yield local.scheduler_address


def view(arguments):
    """Serve the page, fetch it and press Ctrl-C. Solara's server changes its process for good."""
    import_module("scenarios.browser.page")  # Each fork would otherwise import it again.
    reading, writing = os.pipe()

    def serve():
        sys.stdout = os.fdopen(writing, "w")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        app(arguments, standalone_mode=False)

    scenario = next(takewhile(lambda word: not word.startswith("-"), arguments[1:]), None)
    if scenario:
        scenarios.load(scenario)  # so that a missing file is named in this process
    server = multiprocessing.get_context("fork").Process(target=serve)
    server.start()
    os.close(writing)
    with os.fdopen(reading) as output:
        try:
            (address,) = re.findall(r"http://127\.0\.0\.1:\d+", output.readline())
            with build_opener(ProxyHandler({})).open(address, timeout=120) as page:
                assert b"solara" in page.read()
            os.kill(server.pid, signal.SIGINT)
            server.join(60)
            assert server.exitcode == 0
        finally:
            server.kill()
            server.join()


def supply(name):
    """Put a file that the reader is assumed to have in the folder, and say if there is one."""
    if not name or Path(name).exists():
        return False
    if (READERS_FILES / name).is_file():
        shutil.copy(READERS_FILES / name, name)
    elif (ROOT / name).is_file():
        shutil.copytree((ROOT / name).parent, Path(name).parent)
    elif name.endswith((".csv", ".csv.gz")):
        simulated_log().to_csv(name, index=False)
    return Path(name).exists()


def emptor(name, *arguments):
    """Run a command. Of two values for an option the later counts, so ours are put last."""
    small = [[o, *value] for o, value in SMALL_OPTIONS.items() if o in options_of(name)]
    words = [name, *arguments, *(word for option in small for word in option)]
    with ExitStack() as stack:
        if any(word.startswith("--scheduler") for word in arguments):
            words += ["--scheduler", stack.enter_context(cluster())]
        try:
            assert not (view(words) if name == "view" else app(words, standalone_mode=False))
        except (InputError, FileNotFoundError) as error:
            named = re.findall(r"[\w./-]+\.\w+", str(error).replace(f"{Path.cwd()}/", ""))
            if not any(map(supply, named)):
                raise
            emptor(name, *arguments)


once = cache(emptor)
"""Runs a command that has no arguments, and so does the same on every page."""


@pytest.fixture
def follow(tmp_path, monkeypatch, language_model, small_scenarios, blank_figures, rough_policies):
    """Does what a page says in an empty folder, and returns the commands that it ran."""
    monkeypatch.chdir(tmp_path)

    def follow(text):
        ran = []
        for file, content in steps(text):
            if file:
                Path(file).write_text(content, encoding="utf-8")
                continue
            words = list(dropwhile(lambda w: w == "export" or ASSIGNMENT.match(w), content))
            assigned = dict(word.split("=", 1) for word in content if ASSIGNMENT.match(word))
            for variable, value in (assigned | language_model).items():
                monkeypatch.setenv(variable, value)
            if not words or Path(words[0]).name != "emptor":
                assert not CALL.search(" ".join(words)), f"cannot run: {shlex.join(content)}"
                continue
            name, *arguments = words[1:]
            print("$", shlex.join(words))
            if name.startswith("-"):
                assert not app(words[1:], standalone_mode=False)
            elif is_only_a_mention(name, arguments):
                assert {w for w in arguments if w.startswith("--")} <= options_of(name).keys()
            else:
                emptor(name, *arguments) if arguments else once(name)
                ran.append(words[1:])
        return ran

    return follow


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, follow):
    text = page.read_text(encoding="utf-8")
    ran = follow(text)
    for block in re.findall(r"^```sh\n(.*?)^```", text.replace("\\\n", " "), re.M | re.S):
        for line in re.findall(r"^emptor (\w.*)", block, re.M):
            assert next(simple_commands(line)) in ran, f"not run: emptor {line}"


@pytest.mark.parametrize(
    "text",
    [
        "Try `emptor run bank --set roundz=3`.",
        "```sh\nX=1 emptor list && emptor run \\\n  absent.toml > log\n```",
        "```sh\ntime emptor list\n```",
        "See `emptor report DIR --colour`.",
    ],
)
def test_a_command_that_cannot_run_is_noticed(text, follow):
    with pytest.raises((InputError, AssertionError)):
        follow(text)
