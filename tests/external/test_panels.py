"""Several reviewers, and a fallback. The built-in agent plays every seat, under different models' names."""

import threading

from support.project import run, write

from ralph import events
from ralph.testing import CLEAN, Fault, review

PANEL = ("--reviewer", "+security", "--reviewer", "builtin:opus+tests")
LIMIT = Fault(
    400, "You have reached your specified API usage limits. You will regain access on 2099-01-01 at 00:00 UTC."
)
RESTATED = review(["[app.py:1] From the file"])


def by_focus(**scripts):
    steps = {focus: iter(script) for focus, script in scripts.items()}
    return lambda request: next(steps["security" if "panel is security" in request.system else "tests"])


def test_members_run_at_once_and_only_the_same_finding_is_joined(project, script):
    answers = by_focus(
        security=[review(["[app.py:1] Unchecked input"], ["[app.py:1] No limit"]), CLEAN],
        tests=[review(should=["[app.py:1] unchecked `input`.", "[app.py:9] No limit"]), CLEAN],
    )
    together = threading.Barrier(2, timeout=60)
    model = script([write(), write("VALUE = 2\n")], lambda request: (together.wait(), answers(request))[1])
    first = project.ralph(*PANEL, "-n", 1, "--json")

    assert [(f["severity"], f["location"], f["sources"]) for f in first.json["findings"]] == [
        ("must", "app.py:1", ["security", "builtin:opus+tests"]),
        ("should", "app.py:1", ["security"]),
        ("should", "app.py:9", ["builtin:opus+tests"]),
    ]
    assert "Raised by security, builtin:opus+tests." in project.box().read("comments.md")
    assert project.ralph(*PANEL).status == 0
    again = {"opus" in request.body["model"]: request for request in model.asked("reviewer")[2:]}
    assert "app.py:9" in again[True].last and "app.py:9" not in again[False].text


def test_failed_member_is_not_clean_and_only_it_is_asked_again(project, script):
    model = script([write()], by_focus(security=[CLEAN], tests=[Fault(401), CLEAN]))
    assert project.ralph(*PANEL).status == 6
    assert project.ralph(*PANEL).status == 0
    assert len(model.asked("reviewer")) == 3


def test_unreadable_member_is_not_clean(project, script):
    script([write()], by_focus(security=[CLEAN], tests=["Hmm.", "Hmm."]))
    ran = project.ralph(*PANEL)
    assert ran.status == 6 and "no usable review from builtin:opus+tests" in ran.out


def test_one_member_that_writes_voids_the_round(project, script):
    script([write()], by_focus(security=[CLEAN] * 2, tests=[run("echo 9 > app.py"), CLEAN, CLEAN]))
    assert project.ralph(*PANEL).status == 0
    assert project.box().read("app.py") == "VALUE = 1\n" and len(project.events(events.ReviewVoided)) == 1


def test_one_members_file_does_not_stand_for_anothers_answer(project, script):
    wrote = threading.Event()
    steps = iter([run(f"printf '%s' '{RESTATED}' > comments.md"), "I wrote it.", RESTATED])

    def reviewer(request):
        if "panel is security" in request.system:
            wrote.wait(60)
            return review(["[app.py:1] From the answer"])
        if len(request.messages) > 1:
            wrote.set()
        return next(steps)

    script([write()], reviewer)
    ran = project.ralph(*PANEL, "-n", 1, "--json")
    assert [finding["title"] for finding in ran.json["findings"]] == ["From the answer", "From the file"]


def test_new_member_must_review_a_clean_sandbox(project, script):
    script([write()], [CLEAN, review(["[app.py:1] Unchecked input"])])
    assert project.ralph().status == 0
    assert project.ralph("--review", "-n", 1, "--reviewer", "+security").status == 1


def test_focus_of_the_projects_own(project, script):
    project.commit({".ralph/prompts/focus/api.md.j2": "Your part is the public API."})
    model = script([write()], [CLEAN])

    assert "no prompt focus/apis" in project.ralph("--reviewer", "+apis").err
    assert project.ralph("--reviewer", "+api").status == 0
    assert "the public API" in model.requests[1].system


def test_fallback_takes_over_each_seat_at_its_limit_and_stays(project, script):
    def unless_limited(*answers):
        steps = iter(answers)
        return lambda request: LIMIT if "sonnet" in request.body["model"] else next(steps)

    model = script(unless_limited(write(), write("VALUE = 2\n")), unless_limited(review(["[app.py:1] Low"]), CLEAN))
    ran = project.ralph("--fallback", ":haiku", "--json")

    assert (ran.status, ran.json["iterations"], len(ran.json["notices"])) == (0, 2, 2)
    assert [request.body["model"].split("-")[1] for request in model.requests] == ["sonnet", "haiku"] * 2 + [
        "haiku"
    ] * 2


def test_fallback_at_a_limit_too_stops_the_run(project, script):
    script(lambda request: LIMIT)
    ran = project.ralph("--fallback", ":haiku")
    assert ran.status == 5 and "--max-wait" in ran.out


def test_fallback_is_not_for_other_failures(project, script):
    model = script(lambda request: Fault(401))
    assert project.ralph("--fallback", ":haiku").status == 6 and len(model.requests) == 1
