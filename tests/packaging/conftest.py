import sys

import pytest

from tests.packaging.installing import ROOT, light_venv, run


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository with one commit: the checkout as it is now, less what git ignores."""
    directory = tmp_path_factory.mktemp("repository")
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    run("git", "init", "--quiet", directory)
    run("git", f"--git-dir={directory / '.git'}", f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    run("git", *author, "commit", "--quiet", "--no-verify", "--message=Snapshot", cwd=directory)
    run("git", "checkout-index", "--all", cwd=directory)
    return directory


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    """Built from the source distribution of a copy, since setuptools never cleans its build directory."""
    directory = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", directory, repository, cwd=directory)
    (built,) = directory.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def from_wheel(wheel, tmp_path_factory):
    return light_venv(tmp_path_factory.mktemp("from-wheel"), wheel)


@pytest.fixture(scope="session")
def from_git(repository, tmp_path_factory):
    return light_venv(tmp_path_factory.mktemp("from-git"), f"git+{repository.as_uri()}")
