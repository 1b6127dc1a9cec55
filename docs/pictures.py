"""Makes the README's pictures from the demo: `python docs/pictures.py`. It needs Chromium."""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from ralph.cli.sandbox.demo import run_demo
from ralph.compose.report.page import as_html
from ralph.compose.report.runs import report_on

COLUMNS = 80
WINDOW = "1120,1172"


def terminal(output: str, folder: Path) -> str:
    output = output.replace(str(folder), "~")
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    console.print(Text.assemble(("$ ", "dim"), ("sandbox demo", "bold")), Text.from_ansi(output.rstrip()), "", sep="\n")
    # Rich's template loads a font from the web.
    offline = re.sub(r"(?s)@font-face \{\{.*?\}\}|<!--.*?-->", "", CONSOLE_SVG_FORMAT)
    offline = offline.replace("Fira Code", "Menlo, DejaVu Sans Mono")
    return console.export_svg(title="", theme=MONOKAI, code_format=offline, unique_id="demo")


def screenshot(browser: str, page: Path, picture: Path, *, dark: bool) -> None:
    flags = ["--headless", "--hide-scrollbars", "--disable-lcd-text", f"--user-data-dir={page.parent / 'browser'}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--blink-settings=preferredColorScheme={int(not dark)}", f"--window-size={WINDOW}"]
    subprocess.run([browser, *flags, f"--screenshot={picture}", page.as_uri()], check=True, capture_output=True)


def main(images: Path) -> None:
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        sys.exit("The pictures need Chromium. Install it and put it on PATH.")
    images.mkdir(parents=True, exist_ok=True)
    # Colours, but no live line.
    os.environ |= {"FORCE_COLOR": "1", "TERM": "xterm", "TTY_INTERACTIVE": "0"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        with redirect_stdout(io.StringIO()) as output:
            result = run_demo(folder, delay=2)
        if not result.clean:
            sys.exit(f"The demo did not end clean:\n{output.getvalue()}")
        (images / "terminal.svg").write_text(terminal(output.getvalue(), folder), encoding="utf-8")
        page = folder / "report.html"
        page.write_text(as_html(report_on(result.name, result.path)), encoding="utf-8")
        screenshot(browser, page, images / "report-light.png", dark=False)
        screenshot(browser, page, images / "report-dark.png", dark=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(__file__).with_name("images").resolve())
