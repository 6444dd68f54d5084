"""argray as a user gets it: installed outside the checkout."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def installed(source, folder):
    """A new environment. It borrows this one's dependencies, which are slow to get, but not its argray."""
    venv.create(folder)
    python = folder / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", source]
    subprocess.run(pip, check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        [python, "-c", "import argray; print(argray.__file__)"], cwd=folder, text=True
    )
    assert Path(where).is_relative_to(folder)
    return {path.relative_to(packages) for path in (packages / "argray").rglob("*") if path.suffix != ".pyc"}


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, ROOT], check=True
    )
    installed(next(tmp_path.glob("*.whl")), tmp_path / "env")
    result = subprocess.run(
        [tmp_path / "env" / "bin" / "argray", "demo"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    out = tmp_path.resolve() / "runs" / "demo"
    assert result.stderr.rstrip().endswith(str(out / "index" / "report.html"))
    assert '"wordings":[{' in (out / "index" / "report.html").read_text()
    assert str(out / "index.html") in result.stderr
    assert (out / "index.html").read_text().count("<b>Result:</b>") == 9
    linked = [page for page in out.glob("*/report.html") if "../index.html#step-" in page.read_text()]
    assert len(linked) == 6
    assert "Traceback" not in result.stderr


@pytest.mark.slow
def test_a_git_url_installs_every_file_of_the_package(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    tracked = subprocess.check_output(
        ["git", "ls-tree", "-r", "--name-only", "HEAD", "argray"], cwd=ROOT, text=True
    )
    files = installed(f"git+{ROOT.as_uri()}", tmp_path / "env")
    assert set(map(Path, tracked.splitlines())) <= files
    assert Path("argray/models/builtin/pairs/builtin/ranker.safetensors") in files
