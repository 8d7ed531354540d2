"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from scenarios import load

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(title, text) for kind, title, text in found if kind == language]


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    """A block with a title is a file. The other Python blocks run in order, as one script."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests" / "manual" / "readers_files", tmp_path, dirs_exist_ok=True)
    for title, text in blocks(page, "python") + blocks(page, "toml"):
        if title:
            Path(title).write_text(text, encoding="utf-8")
    script = "\n".join(text for title, text in blocks(page, "python") if not title)
    Path("examples.py").write_text(script, encoding="utf-8")
    if script:
        done = subprocess.run([sys.executable, "examples.py"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    for _, text in blocks(page, "toml"):
        load(tomllib.loads(text))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text(encoding="utf-8")))
    assert linked == {page.name for page in PAGES[1:]}


def test_the_architecture_names_real_files():
    text = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`((?:market|agents|analysis|scenarios|tests)/[\w./]*)`", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
