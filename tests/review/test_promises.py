import pytest

from ralph.work.promises import Promise, promises

TAG = "<promise>COMPLETE</promise>"


@pytest.mark.parametrize(
    "answer",
    [f"I will not print {TAG} yet.", f"`{TAG}`", f"> {TAG}", f'"{TAG}"', f"```\n{TAG}\n```", f"    {TAG}", "Done."],
)
def test_tag_that_does_not_stand_alone_is_no_promise(answer):
    assert promises(answer) == []


def test_tag_on_its_own_line():
    assert promises(f"```\nx\n```\n{TAG}\r\n<promise>DECIDE:a < b?\nOr c: d?</promise>") == [
        Promise("COMPLETE"),
        Promise("DECIDE", "a < b?\nOr c: d?"),
    ]
