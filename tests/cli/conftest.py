import fcntl
import json
import os
import shutil

import pytest

from tests.cli import plain_stack


@pytest.fixture(autouse=True)
def no_job_summary(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """A directory with the previews of `plain_stack`, made once for all workers."""
    base = tmp_path_factory.getbasetemp()
    directory = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "plain-previews"
    with directory.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (directory / "done").exists():
            shutil.rmtree(directory, ignore_errors=True)
            plain_stack.build(directory)
            (directory / "done").touch()
    return directory


@pytest.fixture
def digest(plain):
    """The edited stack's preview, to be altered."""
    return json.loads((plain / "edited.json").read_text())


@pytest.fixture
def saved(tmp_path):
    """Writes bytes, text or JSON to a file, and returns its path."""

    def save(content):
        content = content if isinstance(content, (str, bytes)) else json.dumps(content, indent=4)
        path = tmp_path / "preview.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
