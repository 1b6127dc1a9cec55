"""The part of GitHub's GraphQL API that Ralph's calls to the real `gh` use, on a Unix socket."""

import json
import os
import re
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

TOOLS = Path(__file__).parents[2] / ".tools/gh/bin"
HOST = "github.localhost"
URL = f"https://{HOST}/team/app"


def needs(program):
    return pytest.mark.skipif(not (TOOLS / program).exists(), reason=f"{program} is missing: run .ci/setup/gh.sh")


def put_on_path(program):
    folder = Path.home() / "bin"
    folder.mkdir(exist_ok=True)
    (folder / program).symlink_to(TOOLS / program)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


class FakeGitHub:
    def __init__(self):
        self.issues = []
        self.pulls = []
        """What was sent to create each, with its state."""
        self.refusal = None
        self.on_create = lambda: None

    def add_issue(self, title, body="", labels=()):
        number = len(self.issues) + 1
        url = f"{URL}/issues/{number}"
        issue = {"__typename": "Issue", "number": number, "title": title, "body": body, "url": url}
        self.issues.append((issue, labels))

    def add_pull(self, head, state="OPEN", **more):
        owner, _, branch = head.rpartition(":")
        url, login = f"{URL}/pull/{100 + len(self.pulls)}", {"login": owner or "team"}
        self.pulls.append({**more, "headRefName": branch, "headRepositoryOwner": login, "url": url, "state": state})
        return url

    def answer(self, query, variables):
        match re.search(r"(?:query|mutation) (\w+)", query)[1]:
            case "RepositoryInfo":
                owner, main = {"login": variables["owner"]}, {"name": "main"}
                details = {"id": "R1", "name": variables["name"], "owner": owner, "defaultBranchRef": main}
                return {"repository": {**details, "hasIssuesEnabled": True, "viewerPermission": "WRITE"}}
            case "IssueByNumber":
                found = [issue for issue, _ in self.issues if issue["number"] == variables["number"]]
                if not found:
                    raise LookupError(f"Could not resolve to an issue with the number of {variables['number']}.")
                return {"repository": {"hasIssuesEnabled": True, "issue": found[0]}}
            case "SearchType_enumValues":
                return {"SearchType": {"enumValues": [{"name": "ISSUE"}]}}
            case "IssueSearch":
                wanted = re.search(r'label:(?:"([^"]*)"|([^\s)]+))', variables["query"])
                found = [issue for issue, labels in self.issues if (wanted[1] or wanted[2]) in labels]
                return {"repository": {"hasIssuesEnabled": True}, "search": {"issueCount": len(found), "nodes": found}}
            case "PullRequestList" | "PullRequestForBranch":
                branch = variables.get("headBranch") or variables["headRefName"]
                states = variables.get("state") or variables["states"]
                nodes = [pull for pull in self.pulls if pull["headRefName"] == branch and pull["state"] in states]
                shown = ("url", "state", "headRefName", "headRefOid", "headRepositoryOwner")
                nodes = [{name: pull[name] for name in shown if name in pull} for pull in nodes]
                return {"repository": {"pullRequests": {"totalCount": len(nodes), "nodes": nodes}}}
            case "PullRequestCreate":
                if self.refusal:
                    raise LookupError(self.refusal)
                url = self.add_pull(variables["input"]["headRefName"], **variables["input"])
                self.on_create()
                return {"createPullRequest": {"pullRequest": {"id": "P1", "url": url}}}
            case other:
                raise LookupError(f"The fake GitHub has no {other}.")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            answer = {"data": self.server.github.answer(asked["query"], asked.get("variables"))}
        except LookupError as error:
            answer = {"errors": [{"type": "NOT_FOUND", "message": str(error)}]}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        """Quiet."""


@contextmanager
def fake_github():
    """Puts the real gh on PATH, with settings that send all its requests here."""
    with TemporaryDirectory() as folder, socketserver.UnixStreamServer(f"{folder}/api", _Handler) as server:
        server.github = FakeGitHub()
        Path(folder, "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {folder}/api\n')
        os.environ.update(GH_CONFIG_DIR=folder, GH_HOST=HOST, GH_TOKEN="for-the-fake-github")
        os.environ.update(GH_NO_UPDATE_NOTIFIER="1", GH_TELEMETRY="false", DO_NOT_TRACK="1")
        put_on_path("gh")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.github
        finally:
            server.shutdown()


def host_on_github(project, remote, name="origin", owner="team"):
    """The remote gets an address on GitHub, which git turns back into the bare repository's path."""
    address = f"git@{HOST}:{owner}/app.git"
    project.git("remote", "set-url", name, address)
    project.git("config", f"url.{remote.root}.insteadOf", address)
