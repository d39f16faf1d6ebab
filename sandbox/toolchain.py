"""Installs the programs that the sandbox runs: `python -m sandbox.toolchain`.

Each function returns a program's path, and first installs it under `.sandbox/` if it is missing.
"""

from __future__ import annotations

import fcntl
import hashlib
import io
import platform
import shutil
import subprocess
import sys
import tarfile
import urllib.request
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".sandbox"

PULUMI_VERSION = "3.125.0"
PROVIDER_VERSIONS = {"7.33": "7.33.0", "5.34": "5.34.0"}
DEFAULT_PROVIDER = "7.33"


class ToolchainError(RuntimeError):
    """A program could not be installed."""


def pulumi() -> Path:
    """The Pulumi CLI. Its Python host is in the same directory."""
    on_path = shutil.which("pulumi")
    if on_path and Path(on_path).resolve().with_name("pulumi-language-python").exists():
        return Path(on_path).resolve()
    packages = [f"pulumi-core={PULUMI_VERSION}", f"pulumi-sdk-python={PULUMI_VERSION}"]
    return _install(f"pulumi-{PULUMI_VERSION}", "bin/pulumi", packages, _download_pulumi)


def provider(version: str = DEFAULT_PROVIDER) -> Path:
    """The terraform-provider-google binary."""
    if version not in PROVIDER_VERSIONS:
        raise ValueError(f"The sandbox has provider {' and '.join(PROVIDER_VERSIONS)}, not {version!r}.")
    release = PROVIDER_VERSIONS[version]
    return _install(
        f"provider-{release}",
        f"**/terraform-provider-google_v{release}*",
        [f"terraform-provider-google={release}"],
        lambda prefix: _download_provider(release, prefix),
    )


def actionlint() -> Path | None:
    """The workflow linter, or None where it cannot be had."""
    if on_path := shutil.which("actionlint"):
        return Path(on_path)
    try:
        return _install("actionlint", "bin/actionlint", ["actionlint"], None)
    except ToolchainError:
        return None


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keep parallel test workers from building the same thing at once."""
    HOME.mkdir(exist_ok=True)
    with (HOME / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _install(name: str, pattern: str, packages: list[str], download: Callable[[Path], None] | None) -> Path:
    prefix = HOME / name
    # Written last, so that an interrupted installation is done again.
    receipt = prefix / "installed"
    if not receipt.exists():
        with locked(name):
            if not receipt.exists():
                print(f"Installing {name} into {prefix}", file=sys.stderr)
                sources = [lambda prefix: _conda(packages, prefix), *([download] if download else [])]
                program = _first_that_works(sources, prefix, pattern)
                draft = receipt.with_suffix(".new")
                draft.write_text(str(program.relative_to(prefix)))
                draft.replace(receipt)
    return prefix / receipt.read_text()


def _first_that_works(sources: list[Callable[[Path], None]], prefix: Path, pattern: str) -> Path:
    problems = []
    for source in sources:
        shutil.rmtree(prefix, ignore_errors=True)
        try:
            source(prefix)
        except (ToolchainError, OSError, tarfile.TarError, zipfile.BadZipFile) as error:
            problems.append(str(error))
            continue
        if program := next(prefix.glob(pattern), None):
            return program
        problems.append(f"the package holds no {pattern}")
    raise ToolchainError("\n  ".join([f"Could not install {prefix.name}:", *problems]))


def _conda(packages: list[str], prefix: Path) -> None:
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if client is None:
        raise ToolchainError("none of micromamba, mamba and conda is on PATH")
    # The programs are self-contained; their declared dependencies would bring a second Python.
    options = ["--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"]
    done = subprocess.run(
        [client, "create", *options, "--prefix", str(prefix), *packages], capture_output=True, text=True
    )
    if done.returncode:
        raise ToolchainError(f"{Path(client).name} failed: {(done.stderr or done.stdout).strip()}")


def _download_pulumi(prefix: Path) -> None:
    base = f"https://github.com/pulumi/pulumi/releases/download/v{PULUMI_VERSION}"
    name = f"pulumi-v{PULUMI_VERSION}-{sys.platform}-{'arm64' if _is_arm() else 'x64'}.tar.gz"
    data = _fetch_verified(base, name, f"pulumi-{PULUMI_VERSION}-checksums.txt")
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                _write_program(prefix / "bin" / Path(member.name).name, file.read())


def _download_provider(release: str, prefix: Path) -> None:
    base = f"https://releases.hashicorp.com/terraform-provider-google/{release}"
    stem = f"terraform-provider-google_{release}"
    name = f"{stem}_{sys.platform}_{'arm64' if _is_arm() else 'amd64'}.zip"
    with zipfile.ZipFile(io.BytesIO(_fetch_verified(base, name, f"{stem}_SHA256SUMS"))) as archive:
        for member in archive.namelist():
            if member.startswith("terraform-provider-google"):
                _write_program(prefix / "bin" / Path(member).name, archive.read(member))


def _fetch_verified(base: str, name: str, checksums: str) -> bytes:
    data = _fetch(f"{base}/{name}")
    published = [line.split() for line in _fetch(f"{base}/{checksums}").decode().splitlines()]
    if [hashlib.sha256(data).hexdigest(), name] not in published:
        raise ToolchainError(f"{name} does not match its published checksum")
    return data


def _fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return response.read()
    except OSError as error:
        raise ToolchainError(f"{url}: {error}") from error


def _write_program(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(0o755)


def _is_arm() -> bool:
    return platform.machine().lower() in ("arm64", "aarch64")


def main() -> None:
    try:
        programs: dict[str, Path | None] = {"pulumi": pulumi()}
        programs |= {f"provider {version}": provider(version) for version in PROVIDER_VERSIONS}
    except ToolchainError as error:
        sys.exit(str(error))
    programs["actionlint"] = actionlint()
    for name, path in programs.items():
        print(f"{name:14} {path or 'not available (optional)'}")


if __name__ == "__main__":
    main()
