import itertools
import time

import pytest
from support.project import run, write

import ralph
from ralph import events
from ralph.journal.ledger import Ledger
from ralph.testing import CLEAN, Call, Reply, review


def always_changing():
    numbers = itertools.count(1)
    return lambda request: write(f"VALUE = {next(numbers)}\n")


def test_timeout_with_changes_carries_on(project, script):
    script([run("echo 'VALUE = 1' > app.py; sleep 60")], [CLEAN])
    ran = project.ralph("--timeout", 0.05)
    assert (ran.status, "ran past its --timeout" in ran.out) == (0, True)


def test_silent_pass_without_changes_is_a_failure_and_the_model_is_told(project, script):
    model = script([run("sleep 60"), write()], [CLEAN])
    ran = project.ralph("--idle-timeout", 0.04, "--json")
    assert (ran.status, ran.json["iterations"]) == (0, 2)
    assert "was interrupted" in model.requests[1].last and "--idle-timeout" in model.requests[1].last


def test_turns_per_pass(project, script):
    model = script(lambda request: Call("list_dir"))
    assert project.ralph("--max-turns", 3, "-n", 1).status == 1
    assert len(model.requests) == 3


def test_budget_stops_before_the_next_call_and_the_pass_resumes(project, script):
    model = script([Call("list_dir"), write()], [CLEAN])
    ran = project.ralph("--budget", 0.0001)
    assert (ran.status, len(model.requests), "budget of $0.0001" in ran.out) == (5, 1, True)
    assert project.ralph("--budget", 1, "--json").json["iterations"] == 1
    assert len(model.requests) == 3


def test_pass_budget_cuts_only_the_pass(project, script):
    script([write()[0]], [CLEAN])
    ran = project.ralph("--pass-budget", 0.0001)
    assert (ran.status, "--pass-budget" in ran.out) == (0, True)


def test_budget_with_an_agent_that_reports_no_price(project):
    class Unpriced:
        async def run(self, brief, stage):
            stage.record(events.ModelCalled(brief.id, brief.role, "m", events.Usage(1, cost=None)))
            await stage.watch.permit()

    result = ralph.Loop("x", "Do it", ralph.Settings(budget=1), developer=Unpriced()).run()
    assert (result.exit_code, "price" in result.reason) == (64, True)


@pytest.mark.parametrize("limit", [{"calls": 2}, {"tokens_per_hour": 10}])
def test_hourly_limits_survive_a_restart(project, script, limit):
    def give_up(event):
        if isinstance(event, events.Waiting):
            raise ralph.Stop(ralph.Outcome.STOPPED, str(event.until - time.time()))

    model = script([write()], [CLEAN])
    project.ralph()
    result = ralph.Loop("other", "Do it", ralph.Settings(**limit), listeners=[give_up]).run()
    assert len(model.requests) == 2
    assert 3500 < float(result.reason) <= 3660


def test_ledger_forgets_after_an_hour(tmp_path, monkeypatch):
    ledger, now = Ledger(tmp_path), time.time()
    ledger.add(passes=1, tokens=5)
    monkeypatch.setattr(time, "time", lambda: now + 3661)
    assert (ledger.free_at(passes=1), ledger.used()) == (None, (0, 0))


def circuit(project):
    return [event.state for event in project.events(events.CircuitChanged)]


def test_breaker_opens_stays_open_and_closes_after_a_good_trial(project, script):
    model = script(["Thinking."] * 4 + [write(), write("VALUE = 2\n")], [review(["Wrong"]), CLEAN])
    first = project.ralph()
    assert (first.status, "changed nothing in 3 passes" in first.out, "--auto-reset-circuit" in first.out) == (5, 1, 1)
    assert (project.ralph().status, len(model.requests)) == (5, 3)

    project.write({".ralph.toml": "cooldown = 0"})
    assert (project.ralph().status, len(model.requests)) == (5, 4)
    assert project.ralph().status == 0
    assert circuit(project) == ["open", "half-open", "open", "half-open", "closed"]


def test_breaker_can_be_reset(project, script):
    script(["Thinking."] * 3 + [write()], [CLEAN])
    project.ralph()
    assert project.ralph("--auto-reset-circuit").status == 0


def test_breaker_on_the_same_error(project, script):
    model = script(always_changing())
    ran = project.ralph("-n", 9, "--check", "echo failed in 0.$RANDOM s; false")
    assert (ran.status, len(model.requests), "in the same way 5 times" in ran.out) == (5, 5, True)


def test_errors_that_differ_do_not_open_it(project, script):
    script(always_changing())
    assert project.ralph("-n", 7, "--check", "cat app.py; false").status == 1


def test_breaker_on_shrinking_output(project, script):
    script(["Long thoughts. " * 20, "No."])
    assert "shrank" in project.ralph().out


def test_denials_stop_only_a_run_without_progress(project, script):
    denied = Call("read_file", path="../../secret")
    script([denied, write(), denied, write("VALUE = 2\n"), *[denied, "I cannot."] * 2], lambda request: review(["Bad"]))
    ran = project.ralph("-n", 9, "--json")
    assert (ran.status, ran.json["iterations"], "denied" in ran.json["reason"]) == (5, 4, True)


def test_stalemate_when_the_tree_returns(project, script):
    script([write("A"), write("B"), write("A")], lambda request: review(["Bad"]))
    assert "earlier state" in project.ralph().out


def test_stalemate_when_findings_stop_going_down(project, script):
    counts = iter([3, 2, 2, 4, 2])
    script(
        always_changing(), lambda request: Reply(review([f"Thing {time.time_ns()} {n}" for n in range(next(counts))]))
    )
    ran = project.ralph("-n", 20, "--json")
    assert (ran.status, ran.json["iterations"], "Stalemate" in ran.json["reason"]) == (5, 5, True)


def test_standing_review_with_open_findings_ends_at_the_cap(project, script):
    model = script([write()], [review(["Wrong"])])
    project.ralph("-n", 1)
    assert (project.sandbox("ralph", "x", "--review", "-n", 1).status, len(model.requests)) == (1, 2)
