"""The benchmarks at a small size, so that they keep up with the product. Nothing here is timed."""

import pytest

from benchmarks import commands, cost, lists, overhead, soak, tasks

pytestmark = pytest.mark.slow


def test_soak():
    assert soak.soak(kills=12, seed=1)["kills"] == 12


@pytest.mark.parametrize(("batches", "calls"), [(False, 13), (True, 6)])
def test_three_round_task_takes_no_more_calls_than_published(batches, calls):
    task = tasks.make("one file", **tasks.TUNED["one file"])
    assert cost.measure("ralph", task, batches=batches).calls == calls


@pytest.mark.parametrize("file", lists.lists(20))
def test_lists(file):
    rows = lists.measure(file, lists.lists(20)[file], 20)
    assert [row[1] for row in rows] == ["1–2", "10–11", "19–20"]


def test_commands():
    assert list(commands.timed(5)) == [label for label, _ in commands.life("x")]


def test_overhead():
    assert overhead.per_round(5)[0] == "5"
