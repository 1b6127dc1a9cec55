"""Each provider's real client library, against a server that holds it to that provider's rules."""

import json
import os
from contextlib import ExitStack

import pytest
from support.project import write
from support.providers import KEY, PROTOCOLS, Provider
from support.tools import ask, edit, put, read

from ralph import Settings
from ralph.agents.builtin import providers
from ralph.agents.builtin.providers import choose_model, has_provider
from ralph.testing import CLEAN, Call, Fault, Reply

# Each client library takes seconds to import, so the default suite tries one.
EACH = pytest.mark.parametrize(
    "name", ["local", *(pytest.param(n, marks=pytest.mark.slow) for n in PROTOCOLS if n != "local")]
)
NOW = {"retry-after": "0"}


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(name, *answers):
            server = stack.enter_context(Provider(name, answers))
            os.environ.update(server.env)
            return server

        yield start


def thinking(*calls, text=""):
    return Reply(text, calls, thinking="Let me think.")


@EACH
def test_a_task_with_tools_a_resume_and_a_compaction_completes(project, serve, name):
    wordy = [thinking(read("app.py"), text="Some words. " * 500) for _ in range(5)]
    first = [
        thinking(read("app.py"), read("README.md")),
        Reply(calls=[edit("app.py", "0", "1")]),
        thinking(text="It is 1."),
    ]
    server = serve(name, *first, *wordy, thinking(edit("app.py", "1", "2")), "It is 2.")
    ran = ask(project, "--provider", name, "--json")
    assert (ran.status, ran.json["answer"], ran.json["usage"]["cache_read"]) == (0, "It is 1.", 300), ran.text
    assert (ran.json["usage"]["cost"] is None) == (name == "local")
    os.environ["RALPH_CONTEXT_WINDOW"] = "10000"
    ran = ask(project, "--resume", task="Now make it two")
    assert (ran.status, project.read("app.py")) == (0, "VALUE = 2\n"), ran.text
    assert "It is 1." in json.dumps(server.bodies[3])
    last = json.dumps(server.bodies[-1])
    assert "THE-SUMMARY" in last and "Now make it two" in last and "It is 1." not in last
    assert server.keys == {"none" if name == "local" else KEY}
    if name == "gemini":
        assert "skip_thought" not in last and list(server.protocol.issued)[-1] in last


@EACH
def test_any_provider_can_take_either_role(project, script, serve, name):
    script([], [CLEAN])
    server = serve(name, write(), CLEAN)
    ran = project.ralph("--agent", f"builtin:{name}", "--reviewer", "builtin:anthropic/sonnet")
    assert (ran.status, len(server.bodies)) == (0, 1), ran.text
    script([write()])
    ran = project.sandbox(
        "ralph", "y", "--context", "Raise it", "-a", "builtin:anthropic", "--reviewer", f"builtin:{name}"
    )
    assert (ran.status, len(server.bodies)) == (0, 2), ran.text


@pytest.mark.slow
def test_a_session_moves_between_providers_without_their_reasoning(project, script, serve):
    turn = [thinking(read("app.py")), thinking(text="Read.")]
    for name in ("anthropic", "deepseek", "gemini", "openai", "local", "anthropic"):
        script(turn) if name == "anthropic" else serve(name, *turn)
        ran = ask(
            project,
            "--provider",
            name,
            *(["--resume"] if project.run("ralph", "sessions", "list", "--json").json else []),
        )
        assert ran.status == 0, (name, ran.text)


@pytest.mark.slow
@pytest.mark.parametrize("name", PROTOCOLS)
def test_passing_faults_are_retried_and_a_broken_reply_is_not_run(project, serve, name):
    broken = Reply(calls=[put("half.txt", "x")], broken=True)
    serve(name, Fault(429, headers=NOW), Fault(503, headers=NOW), broken, "Fine.")
    ran = ask(project, "--provider", name)
    assert (ran.status, (project.root / "half.txt").exists()) == (0, False), ran.text
    assert "answered 429" in ran.out and "broke off" in ran.out


@EACH
def test_a_cut_call_is_not_run_and_a_bad_key_is_not_retried(project, serve, name):
    server = serve(name, Reply(calls=[put("half.txt", "x")], stop_reason="length"), Fault(401, "Bad key."))
    ran = ask(project, "--provider", name)
    assert (ran.status, len(server.bodies), (project.root / "half.txt").exists()) == (6, 2, False)
    assert "answered 401: Bad key." in ran.out


@pytest.mark.parametrize("name", ["local", pytest.param("gemini", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("stop", "said"), [("content_filter", "refused"), ("novel", "does not know")])
def test_a_refusal_or_an_unknown_stop_is_not_success(project, serve, name, stop, said):
    serve(name, Reply("All done.", stop_reason=stop))
    ran = ask(project, "--provider", name)
    assert ran.status == 6 and said in ran.out


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("local", "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it"),
        ("openai", "Your input exceeds the context window of this model."),
        ("deepseek", "This model's maximum context length is 65536 tokens."),
        ("gemini", "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."),
    ],
)
@pytest.mark.slow
def test_an_overflow_is_recognised_in_each_providers_words(project, serve, name, message):
    project.write({"big.txt": "a line\n" * 3000})
    server = serve(name, read("big.txt"), Fault(400, message), "Fine.")
    assert ask(project, "--provider", name).status == 0
    assert "Dropped to make room" in json.dumps(server.bodies[-1])


def test_arguments_that_broke_off_are_not_completed_by_a_guess(project, serve):
    server = serve("local", Call("write_file", raw='{"path": "a.txt", "content": "half'), "Oh.")
    assert ask(project).status == 0
    assert "Bad arguments" in json.dumps(server.bodies[-1]) and not (project.root / "a.txt").exists()


def test_a_local_server_is_not_sent_openais_key_and_keeps_its_session(project, serve):
    hosted, local = serve("openai"), serve("local", "One.", "Two.")
    url = os.environ.pop("RALPH_BASE_URL")
    assert ask(project, "--openai", "--base-url", url, "-m", "openai/gpt-oss-20b").status == 0
    assert ask(project, "--resume").status == 0
    assert ({body["model"] for body in local.bodies}, local.keys, hosted.bodies) == (
        {"openai/gpt-oss-20b"},
        {"none"},
        [],
    )


def test_a_project_cannot_choose_an_address(project, script, serve):
    script(["Fine."])
    local = serve("local", "Taken.")
    project.write({".ralph.toml": f'base_url = "{os.environ.pop("RALPH_BASE_URL")}"\n'})
    ran = ask(project)
    assert (ran.status, local.bodies) == (0, []) and "Ignored base_url" in ran.out


@pytest.mark.parametrize(
    ("spec", "given", "expected"),
    [
        (None, {}, ("openai", "gpt-6.2-sol")),
        (None, {"provider": "deepseek", "deepseek_model": "deepseek-v4-pro"}, ("deepseek", "deepseek-v4-pro")),
        ("opus", {}, ("anthropic", "claude-opus-5-6")),
        ("gemini", {}, ("gemini", "gemini-4-hydrogen")),
        ("openai/ft:mine", {"provider": "gemini"}, ("openai", "ft:mine")),
        ("deepseek-r1", {"base_url": "http://localhost:1/v1"}, ("local", "deepseek-r1")),
        ("local/openai/gpt-oss-20b", {}, ("local", "openai/gpt-oss-20b")),
    ],
)
def test_the_choice_of_a_model(spec, given, expected):
    os.environ["OPENAI_API_KEY"] = KEY
    provider, model = choose_model(spec, Settings(**given))
    assert (provider.name, model) == expected


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ((), "Set one of ANTHROPIC_API_KEY, OPENAI_API_KEY"),
        (("--gemini",), "Set GEMINI_API_KEY"),
        (("--gemini", "--openai"), "Choose one provider"),
        (("--base-url", "localhost:8080"), "is not an address"),
        (("--provider", "local"), "--base-url"),
        (("--base-url", "http://localhost:1/v1", "--budget", "1"), "price of default is unknown"),
    ],
)
def test_a_choice_that_cannot_work_says_why(project, flags, said):
    ran = ask(project, *flags)
    assert ran.status == 64 and said in ran.err


def test_a_missing_extra_gives_the_install_command(project, monkeypatch):
    os.environ["GEMINI_API_KEY"] = KEY
    monkeypatch.setattr(providers, "find_spec", lambda name: None)
    assert not has_provider(Settings())
    assert "pip install '.[gemini]'" in ask(project).err
