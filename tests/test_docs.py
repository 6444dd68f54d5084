"""What the manual names is there, and its commands and examples are ones that argray takes."""

import re
import shlex
from pathlib import Path

import pytest
from markdown.extensions.toc import slugify

from argray import cli
from argray.config import COMMANDS
from argray.settings import flag

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
pytestmark = pytest.mark.parametrize("page", PAGES.values(), ids=list(PAGES))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_each_command_has_settings_that_argray_accepts(page, monkeypatch):
    monkeypatch.setattr(cli, "run_command", lambda name, config=None, **given: COMMANDS[name].parse(given))
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if found := re.match(r"argray (.*)|.*python jobs/(\w+)\.py(.*)", line):
            with pytest.raises(SystemExit) as leaving:
                cli.main(shlex.split("".join(filter(None, found.groups())), comments=True))
            assert leaving.value.code == 0, line


def test_each_link_and_each_source_file_is_there(page):
    text = page.read_text()
    for target, heading in re.findall(r"\]\((?!https:)([^)#]+)(?:#([^)]+))?\)", text):
        assert (page.parent / target).exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert heading in [slugify(title, "-") for title in titles]
    for name in re.findall(r"`([a-z]+/[a-z_/]+\.py)`", text):
        assert any((folder / name).exists() for folder in (ROOT, ROOT / "argray", ROOT / "tests")), name


def test_each_flag_in_the_text_is_a_setting(page):
    flags = {flag(name) for config in COMMANDS.values() for name in config.model_fields}
    named = {each.replace("--no-", "--") for each in re.findall(r"`(--[a-z-]+)", page.read_text())}
    assert named - flags <= {"--config", "--working-dir"}
