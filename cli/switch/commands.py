"""`pulumi-steady init` and `uninstall`: switching the plugin on and off."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...providers.plugin.process import FOLDER
from ...providers.pulumi_cli import engine_version
from ..report.escaping import printable
from . import launchers, leaving, origin
from .errors import ProjectError
from .project import AT_ROOT, IN_FOLDER, PulumiProject

#: The first engine that finds a project plugin from a subfolder. Earlier ones start it from the project's
#: folder, but first check that its path exists in the working directory. Only "." passes both.
_FINDS_THE_FOLDER = (3, 160)


def run(command: str, force: bool, write: Callable[[str], None]) -> int:
    """Runs `init` or `uninstall`, and returns the exit code. `write` prints to standard output."""
    try:
        lines = init() if command == "init" else uninstall(force)
    except leaving.Unsafe as unsafe:
        print(*map(printable, unsafe.lines), sep="\n", file=sys.stderr)
        return unsafe.code
    except (ProjectError, OSError, KeyboardInterrupt) as error:
        print(f"pulumi-steady: {printable(str(error) or 'interrupted.')}", file=sys.stderr)
        return 2
    write("".join(f"{printable(line)}\n" for line in lines))
    return 0


def init() -> list[str]:
    """Sets up the plugin in the current project, and returns the lines that say what was done."""
    project = PulumiProject(Path.cwd())
    name, before, document = project.file.name, project.plugin_path, project.document
    if len(document.gcp_plugins()) > bool(before):
        raise ProjectError(
            f"{name} already has a project plugin named gcp, and there can be only one. Put that plugin's "
            "folder on PATH, where ours finds it, remove its entry, and run again."
        )
    path = AT_ROOT if before == AT_ROOT or _engine_is_old() else IN_FOLDER
    if path != before:
        document = (document.without_entry() if before else document).with_entry(path)
    stubs = launchers.STUBS if path == AT_ROOT else {}
    if taken := [each for each in stubs if (project.folder / each).exists() and not project.has_stub(each)]:
        raise ProjectError(f"The project's folder already has a {taken[0]}. Move it away, and run again.")
    # The files come first: Pulumi fails on an entry without them.
    (project.folder / FOLDER).mkdir(exist_ok=True)
    files = _launchers(project) | stubs
    done = [f"Wrote {each}." for each, text in files.items() if _write(project.folder / each, text)]
    if path != before:
        project.save(document)
        done.append(f"Added the plugin to {name}.")
    if not done:
        return ["The plugin is already set up. Nothing was changed."]
    return [*done, f"Commit {', '.join([name, *stubs])} and {FOLDER}. `pulumi` is now guarded here."]


def uninstall(force: bool) -> list[str]:
    """Removes the plugin from the current project, and returns the lines that say what was done.

    Unless `force` is set, raises `leaving.Unsafe` if a resource might be lost without the plugin.
    """
    project, done = PulumiProject(Path.cwd()), []
    if project.plugin_path:
        without = project.document.without_entry()
        if not force:
            done.append(leaving.require_safe(project))
            if PulumiProject(project.folder).document.text != project.document.text:
                raise ProjectError(f"{project.file.name} was edited during the previews. Run again.")
        project.save(without)
        done.append(f"Removed the plugin from {project.file.name}.")
    elif project.document.gcp_plugins() and (project.folder / FOLDER).exists():
        raise ProjectError(
            f"The project plugin named gcp in {project.file.name} is not as `init` writes it, and may need "
            f"{FOLDER}. Nothing was changed."
        )
    stubs = [each for each in launchers.STUBS if project.has_stub(each)]
    files = [each for each in launchers.NAMES if (project.folder / each).exists()]
    for each in stubs + files:
        (project.folder / each).unlink()
    with suppress(OSError):
        (project.folder / FOLDER).rmdir()
    done += (f"Removed {each}." for each in ([*stubs, FOLDER] if files else stubs))
    if not done:
        return ["The plugin is not set up. Nothing was changed."]
    return [*done, "Deletions and plain resources are no longer guarded."]


def _engine_is_old() -> bool:
    return (engine_version() or _FINDS_THE_FOLDER) < _FINDS_THE_FOLDER


def _launchers(project: PulumiProject) -> dict[str, str]:
    named, toolchain = (
        project.document.get("runtime", "options", key) for key in ("virtualenv", "toolchain")
    )
    # uv keeps a workspace's environment at its root.
    locked = (up for up, each in enumerate(project.file.parents) if (each / "uv.lock").exists())
    workspace = "../" * (next(locked, 0) if toolchain == "uv" else 0) + ".venv"
    places = dict.fromkeys(((named or "venv").replace("\\", "/"), workspace))
    return launchers.files(list(places), toolchain == "poetry", origin.install_command())


def _write(file: Path, text: str) -> bool:
    """Writes `text` to `file`, and makes a script executable. Returns True if the content changed."""
    if changed := not file.exists() or file.read_bytes() != text.encode():
        file.write_bytes(text.encode())
    if text.startswith("#!"):
        file.chmod(0o755)
    return changed
