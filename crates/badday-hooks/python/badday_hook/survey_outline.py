"""For `badday init`: the functions that a module defines, and the places where it lists or registers functions."""

from __future__ import annotations

import ast
import re
from typing import Any

from .effects import last_name
from .selection import Definition, Selection

#: A decorator, a call or a base class that makes a tool of a function.
_REGISTERS = re.compile(
    r"(\w*_)?tool(_plain)?|\w*Tool(set)?|(kernel|ai|add|register|from)_function|from_defaults|register_for_\w+"
)
#: The method of a tool's class that does its work.
_HANDLERS = ("_run", "_arun", "run", "forward", "execute", "__call__")


class Outline:
    def __init__(self, file: str) -> None:
        with open(file, "rb") as source:
            tree = ast.parse(source.read(), file)
        #: By the first line and the name that a function's code has.
        self.names: dict[tuple[int, str], str] = {}
        self.functions: list[dict[str, Any]] = []
        self.mentions: list[dict[str, Any]] = []
        self._chains: dict[ast.AST, ast.AST] = {}
        for definition in Selection(tree, "", file, []).definitions:
            self._define(definition)
        for node in ast.walk(tree):
            self._visit(node)

    def _define(self, definition: Definition) -> None:
        node, owner = definition.node, definition.owner
        self.names[min(each.lineno for each in (node, *node.decorator_list)), node.name] = definition.name
        marks = [each for each in node.decorator_list if _REGISTERS.fullmatch(last_name(each))]
        label = next(filter(None, map(_label, node.decorator_list)), None)
        if owner and node.name in _HANDLERS:
            marks += [base for base in owner.bases if _REGISTERS.fullmatch(last_name(base))]
            label = next(filter(None, map(_own_name, ast.walk(owner))), owner.name)
        needs_nothing = not definition.parents and len(node.args.args) == len(node.args.defaults)
        self.functions.append(
            {
                "name": definition.name,
                "label": label,
                "registered": bool(marks),
                "ordinary": definition.looks_like_a_tool(),
                "observable": needs_nothing and not node.decorator_list,
            }
        )

    def _visit(self, node: Any) -> None:
        if isinstance(node, ast.Dict):
            label = next((_text(value) for key, value in zip(node.keys, node.values) if _text(key) == "name"), None)
            for key, value in zip(node.keys, node.values):
                self._mention(node, _referred(value), label or _text(key))
        elif isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            self._mention(node, [name for each in node.elts for name in _referred(each)])
        elif isinstance(node, ast.Call):
            self._call(node)
        elif isinstance(node, ast.If) and isinstance(node.test, ast.Compare):
            chain = self._chains.get(node, node)
            self._chains.update((each, chain) for each in node.orelse)
            if label := _text(node.test.comparators[0]) or _text(node.test.left):
                self._mention(chain, _called(node.body) if label != "__main__" else [], label)
        elif type(node).__name__ == "Match":
            for case in node.cases:
                if label := _text(getattr(case.pattern, "value", None)):
                    self._mention(node, _called(case.body), label)

    def _call(self, call: ast.Call) -> None:
        registers = bool(_REGISTERS.fullmatch(last_name(call)))
        handlers = [each.value for each in call.keywords if re.match("f|coroutine|handler|on_invoke", each.arg or "")]
        for value in (*call.args, *handlers):
            if registers or _label(call):
                self._mention(call, _referred(value), _label(call), registers)
        for each in call.keywords:
            if each.arg in ("tools", "functions"):
                self._mention(each.value, _referred(each.value), None, True)

    def _mention(self, group: Any, names: list[str], label: str | None = None, registered: bool = False) -> None:
        place = group.lineno * 1000 + group.col_offset
        self.mentions += ({"name": name, "label": label, "group": place, "registered": registered} for name in names)


def _text(node: ast.AST | None) -> str | None:
    text = node.value if isinstance(node, ast.Constant) else None
    return text if isinstance(text, str) and re.fullmatch(r"[\w .-]{1,64}", text) else None


def _label(call: ast.expr) -> str | None:
    """The name in `tool("refund")` or `Tool(name="refund")`."""
    if not isinstance(call, ast.Call):
        return None
    named = [each.value for each in call.keywords if each.arg in ("name", "name_override", "tool_name")]
    return next(filter(None, map(_text, named + call.args[:1])), None)


def _own_name(node: ast.AST) -> str | None:
    """A class gives it as a field, or as a property."""
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        return _text(node.value) if last_name(target) == "name" else None
    if isinstance(node, ast.FunctionDef) and node.name == "name":
        return _text(getattr(node.body[-1], "value", None))
    return None


def _referred(value: ast.expr) -> list[str]:
    """The names of the functions that a value may stand for."""
    if isinstance(value, (ast.Name, ast.Attribute)):
        return [last_name(value)]
    if isinstance(value, (ast.List, ast.Tuple)):
        return [name for each in value.elts for name in _referred(each)]
    if isinstance(value, ast.Call) and last_name(value) == "partial":
        return [name for each in value.args[:1] for name in _referred(each)]
    return _called([value.body]) if isinstance(value, ast.Lambda) else []


def _called(body: list[Any]) -> list[str]:
    return [last_name(node) for each in body for node in ast.walk(each) if isinstance(node, ast.Call)]
