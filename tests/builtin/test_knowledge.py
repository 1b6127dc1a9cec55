"""Memory and web search."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from support.project import write
from support.tools import ask, use

from ralph import Repository
from ralph.agents.builtin.memory import Memory
from ralph.testing import CLEAN, Call

KEY = "Zq8mK2vN7pL4wR9tB3"


def test_facts_reach_later_sessions_and_a_sandboxs_developer_but_no_reviewer(project, script):
    kept = [Call("remember", key="tabs", value="Indent with TABS."), Call("remember", key="old", value="STALE")]
    use(project, script, *kept, Call("remember", key="old", value=""))
    everything, some = use(project, script, Call("recall"), Call("recall", query="indent"))
    assert "done: Do the work -> Done." in everything.text and some.text == "tabs: Indent with TABS."
    model = script([write()], [CLEAN])
    assert project.ralph().status == 0
    assert ["TABS" in request.system for request in model.requests] == [True, False]
    assert "STALE" not in model.requests[0].system + everything.text


def test_a_new_fact_does_not_change_the_cached_system_prompt(project, script):
    model = script([Call("remember", key="a", value="NEW FACT"), "One.", "Two."])
    assert ask(project).status == ask(project, "--resume").status == 0
    assert len({request.system for request in model.requests}) == 1


def test_a_key_or_too_much_is_not_remembered(project, script):
    os.environ["SERVICE_TOKEN"] = KEY
    told = use(project, script, Call("remember", key="k", value=KEY), Call("remember", key="k", value="x" * 30_000))
    assert [each.failed for each in told] == [True, True] and Memory(Repository.find()).read().facts == {}


def test_the_last_fifty_episodes_are_kept_and_writers_do_not_lose_each_others(project):
    memory = Memory(Repository.find())
    for number in range(55):
        memory.add_episode(f"task {number}", "done", "")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: memory.remember(f"k{number}", "v"), range(20)))
    known = memory.read()
    assert ([each.task for each in known.episodes], len(known.facts)) == ([f"task {n}" for n in range(5, 55)], 20)


class Search(BaseHTTPRequestHandler):
    together = threading.Barrier(2, timeout=20)

    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        if query["q"] == "together":
            self.together.wait()
        if query.get("api_key") == KEY:
            body = {
                "organic_results": [
                    {"title": f"{query['q']} {n}", "link": f"u{n}", "snippet": "a & b"} for n in range(9)
                ]
            }
        else:
            found = [
                {"title": f"{query['q']} {n}", "url": f"u{n}", "description": "<strong>a</strong> &amp; b"}
                for n in range(9)
            ]
            body = {"web": {"results": found}} if self.headers["X-Subscription-Token"] == KEY else {}
        self.send_response(429 if query["q"] == "too often" else 200)
        self.end_headers()
        self.wfile.write(b"<html>" if query["q"] == "garbled" else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def search():
    with ThreadingHTTPServer(("127.0.0.1", 0), Search) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        os.environ["RALPH_SEARCH_URL"] = f"http://127.0.0.1:{server.server_port}/"
        yield
        server.shutdown()


@pytest.mark.parametrize("variable", ["BRAVE_API_KEY", "SERP_API_KEY"])
def test_web_search_gives_five_snippets_and_never_shows_the_key(project, script, search, variable):
    os.environ[variable] = KEY
    found, *failed = use(project, script, *(Call("search_web", query=q) for q in ("é&x", "too often", "garbled", KEY)))
    assert found.text == "\n\n".join(f"é&x {n}\nu{n}\na & b" for n in range(5))
    assert all(told.failed and KEY not in told.text for told in failed)


def test_web_search_is_offered_only_with_a_key_that_the_user_chose(project, script, search):
    os.environ["OTHER_TOKEN"] = KEY
    project.write({".ralph.toml": '[search]\nbrave_api_key_env = "OTHER_TOKEN"\n'})
    model = script(["One.", "Two."])
    ask(project)
    os.environ["BRAVE_API_KEY"] = KEY
    ask(project)
    assert [("search_web" in each.tools, "search_web" in each.system) for each in model.requests] == [
        (False, False),
        (True, True),
    ]


def test_reads_run_at_the_same_time(project, script, search):
    os.environ["BRAVE_API_KEY"] = KEY
    assert [told.failed for told in use(project, script, *[Call("search_web", query="together")] * 2)] == [False, False]
