"""As much of GitHub as action.yml needs: its API for comments, on loopback, and a runner for its steps."""

import re
import subprocess
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import flask
import yaml
from werkzeug.serving import make_server

from sandbox.toolchain import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
BOT, JOB_TOKEN, PULL_REQUEST = "github-actions[bot]", "the-jobs-token", "7"
LOGINS = {JOB_TOKEN: BOT, "an-apps-token": "infra[bot]", "a-persons-token": "alex", "read-only": BOT}


class Issue:
    """The pull request. As on GitHub, whoever may write can edit anyone's comment."""

    url = ""

    def __init__(self):
        self.comments = []

    def add(self, login, body):
        self.comments.append({"id": len(self.comments), "user": login and {"login": login}, "body": body})
        return self.comments[-1]

    def bodies(self):
        return [each["body"] for each in self.comments]


@contextmanager
def github():
    app, issue, request = flask.Flask(__name__), Issue(), flask.request

    @app.before_request
    def admit():
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        flask.g.login = LOGINS.get(token) or flask.abort(401)
        if request.method != "GET" and token == "read-only":
            flask.abort(403)
        if request.method != "GET" and len(request.json["body"]) > 65_536:
            flask.abort(422)

    @app.get("/user")
    def user():
        return flask.abort(403) if flask.g.login.endswith("[bot]") else {"login": flask.g.login}

    @app.route(f"/repos/team/infra/issues/{PULL_REQUEST}/comments", methods=["GET", "POST"])
    def comments():
        if request.method == "POST":
            return issue.add(flask.g.login, request.json["body"]), 201
        size, page = min(request.args.get("per_page", 30, int), 100), request.args.get("page", 1, int)
        return issue.comments[size * (page - 1) : size * page]

    @app.patch("/repos/team/infra/issues/comments/<int:number>")
    def edit(number):
        issue.comments[number]["body"] = request.json["body"]
        return issue.comments[number]

    server = make_server("127.0.0.1", 0, app)
    issue.url = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield issue
    finally:
        server.shutdown()


def run(issue, workspace, env, inputs, action_path=ROOT):
    """The action's exit code, log and outputs."""
    context = {"github.token": JOB_TOKEN, "github.event.pull_request.number": PULL_REQUEST}

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], text)

    def holds(term):
        if term == "!cancelled()":
            return True
        name, operator, value = re.fullmatch(r"(\S+) ([=!])= '(.*)'", term).groups()
        return (context[name] == value) == (operator == "=")

    assert inputs.keys() <= ACTION["inputs"].keys()
    for name, declared in ACTION["inputs"].items():
        context[f"inputs.{name}"] = inputs[name] if name in inputs else expand(declared["default"])
    (temporary := workspace.parent / "runner").mkdir(exist_ok=True)
    env = env | {
        "GITHUB_ACTION_PATH": str(action_path),
        "GITHUB_API_URL": issue.url,
        "GITHUB_REPOSITORY": "team/infra",
        "GITHUB_OUTPUT": str(outputs := temporary / "outputs"),
        "GITHUB_STEP_SUMMARY": str(temporary / "summary"),
        "RUNNER_TEMP": str(temporary),
    }
    code, log = 0, ""
    for step in ACTION["runs"]["steps"]:
        if all(map(holds, step["if"][4:-3].split(" && "))) if "if" in step else not code:
            outputs.write_text("")
            own = {name: expand(value) for name, value in step["env"].items()}
            words = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", expand(step["run"])]
            done = subprocess.run(words, cwd=workspace, env=env | own, capture_output=True, text=True)
            code, log = code or done.returncode, log + done.stdout + done.stderr
            for name, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
                context[f"steps.{step['id']}.outputs.{name}"] = value
    values = {name: expand(each["value"]) for name, each in ACTION["outputs"].items()}
    return SimpleNamespace(code=code, log=log, outputs=values)
