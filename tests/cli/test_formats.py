"""The three formats, and what they do with users' text."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulumi_gcp_steady.cli.report import as_markdown, escaping
from tests.cli.plain_stack import HOSTILE, SECRETS
from tests.cli.previews import HOME, check, step_of

FORMATS = ["text", "markdown", "json"]
CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)")


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("file", ["edited.json", "edited.jsonl"])
def test_report_has_no_secret_and_nothing_that_a_terminal_or_log_obeys(plain, file, form):
    out = check(plain / file, form=form).out
    assert "[secret]" in out
    assert not any(secret in out for secret in SECRETS)
    assert "##[" not in out
    assert all(line.isprintable() and not line.lstrip().startswith("::") for line in out.split("\n"))


@pytest.mark.parametrize("form", FORMATS)
def test_error_text_stays_text(digest, saved, form):
    digest["diagnostics"] = [{"severity": "error", "message": f"```\n{HOSTILE}"}]
    out = check(saved(digest), form=form).out
    assert "##[" not in out
    assert all(line.isprintable() and not line.lstrip().startswith("::") for line in out.split("\n"))
    assert form != "markdown" or out.count("\n````") == 2


def test_a_long_warning_wraps_in_markdown_but_a_command_does_not(digest, saved):
    command = f"To remove it: pulumi config rm {'key ' * 40}end"
    digest["diagnostics"] = [{"severity": "warning", "message": f"{'::word ' * 60}\n{command}"}]
    lines = check(saved(digest), form="markdown").out.split("\n")
    wrapped = [line for line in lines if ":word" in line]
    assert command in lines
    assert len(wrapped) == 5
    assert not any(line.lstrip().startswith("::") for line in wrapped)


def test_field_that_pulumi_gcp_calls_sensitive_is_masked_without_a_mark(digest, saved):
    step = step_of(digest, "scopes")
    step["urn"] = f"{HOME}gcp:compute/instance:Instance::vm"
    step |= {"detailedDiff": None, "replaceReasons": ["bootDisk"]}
    for side, secret in zip(("oldState", "newState"), SECRETS, strict=True):
        values = {"bootDisk": {"diskEncryptionKeyRaw": secret}}
        step[side] = {"custom": True, "inputs": values, "outputs": values}
    result = check(saved(digest))
    assert result.only("vm")["changes"][0]["new"] == "[secret]"
    assert "hunter2" not in result.out


def test_markdown_has_users_text_only_in_code_spans(plain):
    out = check(plain / "edited.json", form="markdown").out
    assert "<img" in out
    verdict, counts, rest = out.split("\n\n", 2)
    assert re.fullmatch(r"[\w\s|:-]+", counts)
    assert not re.search(r"[<@|\[`$]|#1|http", CODE_SPAN.sub("", verdict + rest))


@given(st.text(alphabet="`\\ <>*_[]()@#&|:a.\n-"))
def test_prose_leaves_no_markup_outside_code_spans(text):
    assert not re.search(r"[`\\<>*_\[\]@#&|\n]", CODE_SPAN.sub("", escaping.prose(text)))


def test_printed_approval_works_in_a_shell(plain):
    finding = check(plain / "edited.json").only(HOSTILE)
    lines = check(plain / "edited.json", form="text").out.split("\n")
    word = next(line for line in lines if "--approve" in line and "<img" in line).partition("--approve ")[2]
    assert subprocess.check_output(["bash", "-c", f"printf %s {word}"]).decode() == finding["urn"]


def test_long_markdown_keeps_what_blocks_and_says_what_it_cut(digest, saved):
    def copies(name, count):
        text = json.dumps(step_of(digest, name))
        return [json.loads(text.replace(f'::{name}"', f'::{name}-é{number}"')) for number in range(count)]

    digest["steps"] += copies("network", 600) + copies("resized", 20)
    out = check(saved(digest), form="markdown").out
    cut = re.search(r"cut to fit.*Left out: (\d+) under Destroys, 21 under Disrupts workloads", out)
    assert as_markdown.LIMIT - 2_000 < len(out.encode()) <= as_markdown.LIMIT
    assert out.count("(**blocked**)") == len(check(saved(digest)).blocking())
    assert out.count("(**ungated**)") + int(cut[1]) == 601


def test_one_huge_part_does_not_crowd_out_the_rest(digest, saved):
    digest["diagnostics"] = [{"severity": "error", "message": "x" * 100_000 + "the point"}]
    step_of(digest, "spot")["urn"] += "x" * 100_000
    out = check(saved(digest), form="markdown").out
    assert len(out) <= as_markdown.LIMIT
    assert all(part in out for part in ("cut to fit", "the point", '"spotxxx', "### Held"))


def test_job_summary_gets_markdown_whatever_the_format(plain, tmp_path, monkeypatch):
    markdown = check(plain / "edited.json", form="markdown").out
    summary = tmp_path / "summary.md"
    summary.write_text("earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    assert check(plain / "edited.json").report["outcome"] == "blocked"
    assert summary.read_text() == f"earlier\n\n{markdown}"


def test_unwritable_job_summary_does_not_change_the_verdict(plain, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    result = check(plain / "unchanged.json")
    assert result.code == 0
    assert "GITHUB_STEP_SUMMARY" in result.err


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(plain, env, coloured):
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("pulumi-steady"), "check", "--preview-json", "unchanged.json"]
    subprocess.run(command, cwd=plain, stdout=theirs, env=env, check=True)
    out = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"Passed" in out
    assert (b"\x1b[" in out) == coloured


def test_json_keys_are_those_of_version_1(plain):
    report = check(plain / "edited.json").report
    finding = next(each for each in report["findings"] if each["changes"])
    assert (report["version"], report["exit_code"]) == (1, 1)
    assert (
        " ".join(report) == "version outcome exit_code operations creations tokens findings errors warnings"
    )
    assert " ".join(finding) == "urn type name grade action status replacement changes consequence way_out"
    assert " ".join(finding["changes"][0]) == "field old new why"
