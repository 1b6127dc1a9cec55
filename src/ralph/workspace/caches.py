"""The caches that a confined command may write: the user's package caches, and a folder of its own for the rest."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ralph import storage
from ralph.workspace.policy import moved

# By the program that uses each. None of them is on PATH or holds settings.
CACHES = {
    "python3": ".cache/pip",
    "uv": ".cache/uv",
    "poetry": ".cache/pypoetry",
    "pre-commit": ".cache/pre-commit",
    "npm": ".npm .cache/node-gyp .cache/node",
    "yarn": ".cache/yarn .yarn/berry",
    "pnpm": ".local/share/pnpm/store .cache/pnpm",
    "bun": ".bun/install/cache",
    "deno": ".cache/deno",
    "cargo": ".cargo/registry .cargo/git",
    "go": "go/pkg .cache/go-build",
    "mvn": ".m2/repository",
    "java": ".m2/wrapper .gradle/caches .gradle/wrapper .gradle/daemon .gradle/native .gradle/.tmp",
    "ccache": ".cache/ccache",
    "composer": ".cache/composer",
    "dotnet": ".nuget/packages",
}
CACHE_VARIABLES = ("PIP_CACHE_DIR", "UV_CACHE_DIR", "npm_config_cache", "GOCACHE", "GOMODCACHE", "PRE_COMMIT_HOME")
# Programs and data that are fetched once and then only read.
DOWNLOADS = "ms-playwright Cypress puppeteer selenium electron prisma huggingface torch copilot opencode".split()


def cache_paths() -> Iterator[Path]:
    """A rule needs its path to exist, so the caches of installed programs are made here."""
    for program, names in CACHES.items():
        for path in map(moved, names.split()):
            if not path.exists() and shutil.which(program):
                with suppress(OSError):
                    path.mkdir(parents=True)
            yield path
    # Cargo keeps its locks beside its credentials.
    for name in (".package-cache", ".package-cache-mutate", ".global-cache"):
        yield moved(f".cargo/{name}")
    yield from (Path(os.environ[name]) for name in CACHE_VARIABLES if os.environ.get(name))
    yield from (Path.home() / "Library/Caches" / name for name in ("pip", "go-build", "Yarn", "pypoetry"))


def own_cache(marker: str) -> Path:
    return storage.home() / "caches" / marker


def furnish_own_cache(marker: str) -> Path:
    """A work tree's XDG_CACHE_HOME. Linters must write there, and the user's own holds code that runs unconfined."""
    folder = storage.make_folder(own_cache(marker))
    packages = (name.split("/")[1] for name in " ".join(CACHES.values()).split() if name.startswith(".cache/"))
    for name in (*packages, *DOWNLOADS):
        if (users := moved(f".cache/{name}")).exists() and not os.path.lexists(folder / name):
            with suppress(FileExistsError):
                (folder / name).symlink_to(users)
    return folder
