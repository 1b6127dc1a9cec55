"""The symbols that a file defines, from tree-sitter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from ralph.agents.builtin.code.languages import Grammar

_WRAPPERS = ("decorated_definition", "template_declaration")
_NAMED_BY_TYPE = ("impl_item", "type_alias", "generic_type")


@dataclass(frozen=True)
class Symbol:
    name: str
    scope: str
    """What it is defined in, dotted."""
    kind: str
    path: str
    line: int
    """Of its name."""
    first: int
    last: int

    @property
    def full_name(self) -> str:
        return f"{self.scope}.{self.name}" if self.scope else self.name

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.kind} {self.full_name}"


@cache
def _compiled(grammar: Grammar) -> tuple[Language, Query]:
    module, _, function = grammar.loader.partition(":")
    language = Language(getattr(import_module(module), function)())
    return language, Query(language, grammar.definitions)


def parse(path: str, source: bytes, grammar: Grammar) -> Iterator[Symbol]:
    language, query = _compiled(grammar)
    captures = QueryCursor(query).captures(Parser(language).parse(source).root_node)
    # A variable that holds a function is captured as both, and the function counts.
    kinds = {node: kind for kind in sorted(captures, key=lambda kind: kind != "variable") for node in captures[kind]}
    enclosing: list[tuple[int, str]] = []
    for node in sorted(kinds, key=lambda node: (node.start_byte, -node.end_byte)):
        if not (named := _name(node)):
            continue
        while enclosing and enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        *qualifiers, name = _text(named).split("::")
        scope = ".".join([*(outer for _, outer in enclosing), *_receiver(node), *qualifiers])
        whole = node.parent if node.parent and node.parent.type in _WRAPPERS else node
        last = node.end_point[0] + bool(node.end_point[1])
        yield Symbol(name, scope, kinds[node], path, named.start_point[0] + 1, whole.start_point[0] + 1, last)
        enclosing.append((node.end_byte, ".".join([*qualifiers, name])))


def _name(node: Node) -> Node | None:
    found = node.child_by_field_name("name") or node.child_by_field_name("left")
    while not found and node.type in _NAMED_BY_TYPE and (inner := node.child_by_field_name("type")):
        node, found = inner, None if inner.type in _NAMED_BY_TYPE else inner
    # In C a name is at the bottom of a chain of pointers, parentheses and parameter lists.
    found = found or node.child_by_field_name("declarator")
    while found and found.type.endswith("_declarator") and found.named_children:
        found = found.child_by_field_name("declarator") or found.named_children[-1]
    return found


def _receiver(node: Node) -> list[str]:
    """The type of a Go method."""
    receiver = node.child_by_field_name("receiver")
    return _text(receiver).partition("[")[0].strip("()").replace("*", " ").split()[-1:] if receiver else []


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
