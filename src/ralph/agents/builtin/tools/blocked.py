"""The blocked commands. This stops honest mistakes; it is the confinement that stops the rest."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

_WRAPPERS = {"env", "command", "exec", "nohup", "time", "xargs", "nice", "then", "do", "else", "if", "!", "{"}
_SHELLS = {"sh", "bash", "zsh", "dash"}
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
    return all(any(stage[0] == rule[0] and _words(rule) <= _words(stage) for stage in remaining) for rule in wanted)


def _words(stage: Sequence[str]) -> set[str]:
    """The arguments, with `-rf` as `-r` and `-f`, and one spelling of each folder."""
    words = set()
    for word in stage[1:2] if stage[0] == "git" and stage[1:2] == ["stash"] else stage[1:]:
        if re.fullmatch(r"-[A-Za-z]+", word):
            words |= {f"-{letter.lower()}" for letter in word[1:]}
        else:
            words.add(re.sub(r"^\$\{?HOME\}?", "~", re.sub(r"/\*?$", "", word)) or "/")
    return words


def _pipelines(command: str) -> Iterator[Pipeline]:
    lexer = shlex.shlex(" ;\n".join(_without_heredocs(command)), posix=True, punctuation_chars="();|&`")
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
        elif word not in _WRAPPERS and not re.match(r"\w+=|-", word):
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
