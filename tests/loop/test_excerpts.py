from ralph.loop.excerpts import excerpts
from ralph.workspace.git import Git

FILLER = "".join(f"def filler{n}():\n    return {n}\n\n\n" for n in range(2000))


def shown(project, request):
    return excerpts(Git(project.root), project.git("rev-parse", "HEAD"), request)


def test_named_files_come_with_their_tests(project):
    project.commit(
        {"src/cart.py": "A\r\n", "tests/test_cart.py": "T\n", "a/index.js": "1", "b/index.js": "2", "x.png": b"\0"}
    )
    assert shown(project, "Fix cart.py, index.js and x.png.") == {"src/cart.py": "A\n", "tests/test_cart.py": "T\n"}


def test_named_definition_is_found_and_cut_from_a_large_file(project):
    wanted = "def total_price(rows):\n    return 0\n\n"
    project.commit({"big.py": f"{FILLER}{wanted}\n{FILLER}", "a.go": "func (c *C) parseRow() {}\n"})
    project.commit({"one.py": "def run_all(): ...", "two.py": "def run_all(): ..."})
    assert shown(project, "total_price and `parseRow` break run_all") == {
        "big.py:8001-8004 of 16005 lines": wanted,
        "a.go": "func (c *C) parseRow() {}\n",
    }


def test_link_out_of_the_tree_is_not_shown(project, home):
    (home / "secret").write_text("secret")
    (project.root / "link.txt").symlink_to(home / "secret")
    project.git("add", "link.txt")
    project.git("commit", "-m", "Link")
    assert shown(project, "See link.txt") == {}
