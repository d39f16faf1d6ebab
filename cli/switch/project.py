"""`pulumi-steady init` and `uninstall`: switching the plugin on and off in Pulumi.yaml."""

from __future__ import annotations

import io
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from ...providers.plugin.process import FOLDER
from . import launchers

_MAX_BYTES = 2**20
_GATE = {"value": ["data"]}


class ProjectError(Exception):
    """The project cannot be changed. The text says why, and what to do."""


class Project:
    """The Pulumi.yaml of the current directory, or of the nearest one above it."""

    def __init__(self) -> None:
        names = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")
        found = (folder / name for folder in (Path.cwd(), *Path.cwd().parents) for name in names)
        if (file := next(filter(Path.is_file, found), None)) is None:
            raise ProjectError("There is no Pulumi.yaml here or above. Run this in a Pulumi project.")
        if file.suffix == ".json":
            raise ProjectError("The project is described in Pulumi.json. Rename that to Pulumi.yaml first.")
        if file.stat().st_size > _MAX_BYTES:
            raise ProjectError(f"{file.name} is larger than the limit of 1 MiB.")
        self.file, self.folder, self._bytes = file, file.parent / FOLDER, file.read_bytes()
        self._yaml = YAML()
        self._yaml.preserve_quotes, self._yaml.width = True, 2**16
        try:
            text = self._bytes.decode("utf-8-sig").replace("\r\n", "\n")
            self.content, indent, offset = load_yaml_guess_indent(text, yaml=self._yaml)
        except UnicodeDecodeError:
            raise ProjectError(f"{file.name} is not UTF-8. Save it as UTF-8, and run again.") from None
        except YAMLError as error:
            raise ProjectError(f"{file.name} is not valid YAML: {' '.join(str(error).split())}") from None
        if not isinstance(self.content, dict) or "name" not in self.content:
            raise ProjectError(f"{file.name} does not describe a Pulumi project: it has no name.")
        self._yaml.explicit_start = text.startswith("---")
        self._yaml.indent(*((indent or 2, 4, 2) if offset is None else (offset or indent, indent, offset)))

    def section(self, *keys: str, empty: Any) -> Any:
        """The value under `keys`, which is made if it is missing."""
        holder = self.content
        for key in keys:
            wanted = empty if key == keys[-1] else {}
            if holder.get(key) is None:
                holder[key] = wanted
            if not isinstance(holder := holder[key], type(wanted)):
                raise ProjectError(
                    f"In {self.file.name}, {key} should be a {'list' if wanted == [] else 'mapping'}."
                )
        return holder

    def save(self) -> None:
        """With the line endings and the byte-order mark that the file had."""
        self._yaml.dump(self.content, out := io.StringIO())
        text = out.getvalue().replace("\n", "\r\n" if b"\r\n" in self._bytes else "\n")
        self.file.write_bytes(
            text.encode("utf-8-sig" if self._bytes.startswith(b"\xef\xbb\xbf") else "utf-8")
        )


def _is_gcp(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.get("name") == "gcp"


def _is_ours(entry: Any) -> bool:
    return _is_gcp(entry) and PurePosixPath(str(entry.get("path"))) == PurePosixPath(FOLDER)


def _launchers(project: Project) -> dict[str, str]:
    runtime = project.content.get("runtime")
    options = (runtime.get("options") if isinstance(runtime, dict) else None) or {}
    named = str(options.get("virtualenv") or "venv").replace("\\", "/")
    # uv keeps a workspace's environment at its root.
    above = (
        each
        for each in project.file.parents
        if (each / "uv.lock").exists() and options.get("toolchain") == "uv"
    )
    workspace = "../" * project.file.parents.index(next(above, project.file.parent)) + ".venv"
    relative = (each for each in (named, workspace) if not PureWindowsPath(each).root)
    return launchers.files(list(dict.fromkeys(relative)), options.get("toolchain") == "poetry")


def init() -> list[str]:
    """Returns what it did."""
    project, done = Project(), []
    providers, config = project.section("plugins", "providers", empty=[]), project.section("config", empty={})
    if any(_is_gcp(entry) and not _is_ours(entry) for entry in providers):
        raise ProjectError(
            f"{project.file.name} already has a project plugin named gcp, and there can be only one. Put "
            "that plugin's folder on PATH, where ours finds it, remove its entry, and run again."
        )
    # The folder comes first: Pulumi fails on an entry without one.
    project.folder.mkdir(exist_ok=True)
    for name, text in _launchers(project).items():
        file = project.folder / name
        if not file.exists() or file.read_bytes() != text.encode():
            file.write_bytes(text.encode())
            done.append(f"Wrote {FOLDER}/{name}.")
        if text.startswith("#!"):
            file.chmod(0o755)
    if not any(map(_is_ours, providers)):
        providers.append({"name": "gcp", "path": f"./{FOLDER}"})
        done.append(f"Added the plugin to {project.file.name}.")
        if "steady:gate" not in config:
            config["steady:gate"] = _GATE
            done.append("Set steady:gate to data, so that the types which hold data need approval too.")
        project.save()
    if not done:
        return ["The plugin is already set up. Nothing was changed."]
    return [*done, f"Commit {project.file.name} and {FOLDER}. Every `pulumi` command here is now guarded."]


def uninstall() -> list[str]:
    """Returns what it did."""
    project, done = Project(), []
    providers = project.section("plugins", "providers", empty=[])
    if ours := [entry for entry in providers if _is_ours(entry)]:
        for entry in ours:
            providers.remove(entry)
        done.append(f"Removed the plugin from {project.file.name}.")
        plugins, config = project.content["plugins"], project.section("config", empty={})
        if config.get("steady:gate") == _GATE:
            del config["steady:gate"]
            done.append("Removed steady:gate, which init had set.")
        for holder, key in (
            (plugins, "providers"),
            (project.content, "plugins"),
            (project.content, "config"),
        ):
            if not holder[key]:
                del holder[key]
        project.save()
    if files := [file for name in _launchers(project) if (file := project.folder / name).exists()]:
        for file in files:
            file.unlink()
        with suppress(OSError):
            project.folder.rmdir()
        done.append(f"Removed {FOLDER}.")
    return (
        [*done, "Deletions and plain resources are no longer guarded."]
        if done
        else ["The plugin is not set up. Nothing was changed."]
    )
