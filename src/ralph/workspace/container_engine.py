"""The commands of Docker and Podman, which differ only in how they map the user."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ralph import storage
from ralph.config.options.external import STOCK_IMAGE
from ralph.config.shipped import shipped
from ralph.errors import UsageError
from ralph.text import digest, one_line
from ralph.workspace.programs import find_installed, users_path

_ROOT, _RECIPE, _PORTS, _HOME = (f"ralph.{label}" for label in ("root", "recipe", "ports", "home"))
_TIMEOUT = 600


@dataclass(frozen=True)
class Mount:
    """At the same path as on the host, so that git's links and the paths in messages hold on both sides."""

    path: Path
    writable: bool = True

    def __str__(self) -> str:
        line = io.StringIO()
        fields = ["type=bind", f"source={self.path}", f"target={self.path}", *([] if self.writable else ["readonly"])]
        csv.writer(line, lineterminator="").writerow(fields)
        return f"--mount={line.getvalue()}"


def container_name(agent: str, root: Path) -> str:
    folder = re.sub(r"[^a-z0-9]+", "-", root.name.lower()).strip("-")[:40] or "project"
    return f"ralph-{agent}-{folder}-{digest(root, storage.home())[:8]}"


def state_folder(name: str) -> Path:
    return storage.home() / "containers" / name


class Engine:
    def __init__(self, name: str, image: str) -> None:
        if not (program := find_installed(name)):
            raise UsageError(f"{name} is not on PATH. Install it, or use --isolation os.")
        if image.startswith("-"):
            raise UsageError(f"{one_line(image)} is not an image. Check --sandbox-image.")
        self.name = name
        self.program = program
        self.image = image

    def ensure(self, name: str, root: Path, mounts: Sequence[Mount], network: str, ports: Sequence[int] | None) -> None:
        """Have the container running as described. One that differs is replaced."""
        with storage.locked(state_folder(f"{name}.lock")):
            found = self._inspect("container", name)
            labels = found["Config"]["Labels"] if found else {}
            published = labels.get(_PORTS, "") if ports is None else " ".join(map(str, ports))
            # A folder that was removed and made again has the old one's path, and the container the old folder.
            recipe = digest(self.image_id(), network, published, *mounts, *map(_identity, mounts))
            if labels.get(_RECIPE) != recipe:
                self._prune()
                self._call(*self.removal(name)[1:], check=False)
                labels = {_ROOT: root, _RECIPE: recipe, _PORTS: published, _HOME: storage.home()}
                options = [f"--label={label}={value}" for label, value in labels.items()]
                options += [
                    f"--publish=127.0.0.1:{port}:{port}"
                    for port in published.split()
                    if network not in ("none", "host")
                ]
                self._call("run", "--detach", *self._options(name, mounts, network, options), "sleep", "infinity")
            elif found and not found["State"]["Running"]:
                self._call("start", name)

    def once(self, name: str, mounts: Sequence[Mount], network: str, options: Sequence[str]) -> list[str]:
        """Up to the command to run in it."""
        return [self.program, "run", "--rm", *self._options(name, mounts, network, options)]

    def removal(self, name: str) -> list[str]:
        return [self.program, "rm", "--force", *(["--time=0"] if self._is_podman else []), name]

    def _options(self, name: str, mounts: Sequence[Mount], network: str, more: Sequence[str]) -> list[str]:
        unique = {mount.path: mount for mount in mounts}.values()
        safety = ["--init", "--security-opt=no-new-privileges", "--security-opt=label=disable", "--entrypoint="]
        return [f"--name={name}", f"--network={network}", *safety, *self._user, *map(str, unique), *more, self.image]

    @cached_property
    def _is_podman(self) -> bool:
        """`docker` may be Podman's stand-in."""
        return self.name == "podman" or "podman" in self._call("--version").lower()

    @cached_property
    def _user(self) -> list[str]:
        """Whichever user makes the files come out as the user's own."""
        own = f"--user={os.getuid()}:{os.getgid()}"
        if self._is_podman:
            return [own, "--userns=keep-id"] if os.getuid() else [own]
        return ["--user=0:0" if "rootless" in self._call("info", "--format={{.SecurityOptions}}") else own]

    def image_id(self) -> str:
        if image := self._inspect("image", self.image):
            return str(image["Id"])
        self._call("info")
        # The stock image is never pulled: anyone could publish one under its name.
        build = f"build -t {STOCK_IMAGE} {shipped('sandboxes') / 'image'}"
        fix = build if self.image == STOCK_IMAGE else f"pull {one_line(self.image)}"
        raise UsageError(f"{self.name} has no image {one_line(self.image)}. Run `{self.name} {fix}`.")

    def _prune(self) -> None:
        """Remove the containers of work trees that are gone."""
        for id in self._call("ps", "--all", "--quiet", f"--filter=label={_HOME}={storage.home()}").split():
            if (found := self._inspect("container", id)) and not os.path.exists(found["Config"]["Labels"][_ROOT]):
                self._call(*self.removal(id)[1:], check=False)
                shutil.rmtree(state_folder(found["Name"].lstrip("/")), ignore_errors=True)

    def _inspect(self, kind: str, name: str) -> Any:
        return next(iter(json.loads(self._call(kind, "inspect", name, check=False) or "[]")), None)

    def _call(self, *arguments: str, check: bool = True) -> str:
        try:
            done = subprocess.run(
                [self.program, *arguments],
                env={**os.environ, "PATH": users_path()},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_TIMEOUT,
            )
        except subprocess.TimeoutExpired as error:
            raise UsageError(f"`{self.name} {arguments[0]}` did not answer. Check that it is running.") from error
        if check and done.returncode:
            raise UsageError(f"`{self.name} {arguments[0]}` failed: {one_line(done.stderr, 400)}")
        return done.stdout if done.returncode == 0 else ""


def _identity(mount: Mount) -> object:
    """A worktree's `.git` file is written once, and unlike an inode number its time is not used again."""
    link = mount.path / ".git"
    return link.stat().st_mtime_ns if link.is_file() else mount.path.stat().st_ino
