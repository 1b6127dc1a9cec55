"""The blocked commands. This stops honest mistakes; it is the confinement that stops the rest."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

_WRAPPERS = set("env command exec nohup time xargs nice timeout then do else if ! {".split())
_SHELLS = {"sh", "bash", "zsh", "dash"}
_SHORT = {"--recursive": "-r", "--force": "-f"}
_GIT_OPTIONS_WITH_A_VALUE = {"-C", "-c", "--git-dir", "--work-tree"}
_DOUBLE_QUOTED = re.compile(r"""'[^']*'|\\.|"((?:[^"\\]|\\.)*)\"""")
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)")

Pipeline = list[list[str]]


def blocked_by(command: str, rules: Sequence[str]) -> str | None:
    """The first rule that `command` breaks. A rule is a program with words that it must have, or a pipe of those."""
    pipelines = list(_pipelines(command))
    for rule in rules:
        for wanted in _pipelines(rule):
            if any(_in_order(wanted, pipeline) for pipeline in pipelines):
                return rule
    return None


def _in_order(wanted: Pipeline, pipeline: Pipeline) -> bool:
    remaining = iter(pipeline)
    return all(any(_fits(rule, stage) for stage in remaining) for rule in wanted)


def _fits(rule: Sequence[str], stage: Sequence[str]) -> bool:
    same = stage[0] == rule[0] and (stage[0] != "git" or _subcommand(rule) in (None, _subcommand(stage)))
    return same and _words(rule) <= _words(stage)


def _subcommand(git: Sequence[str]) -> str | None:
    plain = (word for before, word in pairwise(git) if word[:1] != "-" and before not in _GIT_OPTIONS_WITH_A_VALUE)
    return next(plain, None)


def _words(stage: Sequence[str]) -> set[str]:
    """The arguments, with `-rf` as `-r` and `-f`, and one spelling of each folder."""
    words = set()
    for word in (_SHORT.get(word, word) for word in stage[1:]):
        if re.fullmatch(r"-[A-Za-z]+", word):
            words |= {f"-{letter.lower()}" for letter in word[1:]}
        else:
            words.add(re.sub(r"^\$\{?HOME\}?", "~", re.sub(r"/\*?$", "", word)) or "/")
    return words


def _pipelines(command: str) -> Iterator[Pipeline]:
    script = " ;\n".join(_without_heredocs(command))
    for quoted in _DOUBLE_QUOTED.findall(script):
        for inner in re.findall(r"\$\(([^()]*)\)", quoted):
            yield from _pipelines(inner)
    lexer = shlex.shlex(script, posix=True, punctuation_chars="();|&`")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = command.split()
    pipeline: Pipeline = [[]]
    for word in [*words, ";"]:
        if word in ("|", "|&"):
            pipeline.append([])
        elif word and set(word) <= set("();|&`"):
            yield from _finished([stage for stage in pipeline if stage])
            pipeline = [[]]
        elif pipeline[-1]:
            pipeline[-1].append(word)
        elif word not in _WRAPPERS and not re.match(r"\w+=|-|[\d.]+[smhd]?$", word):
            pipeline[-1].append("sh" if (program := os.path.basename(word)) in _SHELLS else program)


def _finished(pipeline: Pipeline) -> Iterator[Pipeline]:
    if pipeline:
        yield pipeline
    for stage in pipeline:
        if stage[0] == "sh" and len(stage) > 2 and re.fullmatch(r"-\w*c", stage[1]):
            yield from _pipelines(stage[2])


def _without_heredocs(command: str) -> Iterator[str]:
    end = None
    for line in command.replace("\\\n", " ").split("\n"):
        if end:
            end = None if line.strip() == end else end
        elif not line.lstrip().startswith("#"):
            end = (started := _HEREDOC.search(line)) and started[1]
            yield line
