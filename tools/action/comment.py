"""Puts the report in the one comment that belongs to this command, project and stack."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import posixpath
import re
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

_PAGE = 100


def main() -> None:
    """The verdict is the other step's, and stands whatever happens here."""
    try:
        _comment()
    except HTTPError as error:
        needs = " The token needs `pull-requests: write`, or `issues: write` for an issue."
        _warn(f"GitHub answered {error.code}.{needs * (error.code in (403, 404))}")
    except (OSError, ValueError, HTTPException) as error:
        # The error's own text can quote a header, and so the token.
        _warn(f"{type(error).__name__}.")


def _warn(cause: str) -> None:
    print(f"::warning::The report was not posted, so an earlier comment may be out of date. {cause}")


def _comment() -> None:
    if not re.fullmatch(r"[0-9]+", issue := os.environ["STEADY_ISSUE"].strip()):
        _warn("The input `issue` is not a number.")
        return
    command, stack, folder = (os.environ[f"STEADY_{key}"].strip() for key in ("COMMAND", "STACK", "WORK_DIR"))
    folder = posixpath.normpath(folder)
    key = hashlib.sha256(json.dumps([command, folder, stack]).encode()).hexdigest()[:32]
    marker = f"<!-- pulumi-gcp-steady {key} -->"
    title = f"{_code(f'pulumi-steady {command}')} of stack {_code(stack)}"
    title += f" in {_code(folder)}" * (folder != ".")
    body = f"{marker}\n{title}\n\n{Path(os.environ['STEADY_REPORT']).read_text(encoding='utf-8')}"

    issues, author = f"repos/{os.environ['GITHUB_REPOSITORY']}/issues", _author()
    for each in _comments(f"{issues}/{issue}/comments"):
        # Anyone can write the marker, and every workflow of the repository is the same author.
        if (each.get("user") or {}).get("login") == author and (each.get("body") or "").startswith(marker):
            _call("PATCH", f"{issues}/comments/{int(each['id'])}", {"body": body})
            return
    _call("POST", f"{issues}/{issue}/comments", {"body": body})


def _code(text: str) -> str:
    """Inert in Markdown, and short enough for the room that a report leaves in a comment."""
    return "`{}`".format(re.sub(r"[^\w ./-]", "?", text[:150], flags=re.ASCII))


def _author() -> str:
    try:
        return str(_call("GET", "user")["login"])
    except HTTPError as error:
        # The job's token and an app's are no user's.
        if error.code != 403:
            raise
        return os.environ["STEADY_BOT"]


def _comments(path: str) -> Iterator[dict[str, Any]]:
    for page in itertools.count(1):
        yield from (found := _call("GET", f"{path}?per_page={_PAGE}&page={page}"))
        if len(found) < _PAGE:
            return


def _call(method: str, path: str, body: Any = None) -> Any:
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    data = body and json.dumps(body).encode()
    request = Request(f"{os.environ['GITHUB_API_URL']}/{path}", data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['STEADY_TOKEN']}")
    with urlopen(request, timeout=60) as response:
        return json.load(response)


if __name__ == "__main__":
    main()
