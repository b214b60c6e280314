"""Which definitions of a module its selectors choose."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any, Union

from .effects import last_name
from .names import Selector

Def = Union[ast.FunctionDef, ast.AsyncFunctionDef]

# Decorators that make a function part of a class, of a test or of the agent itself.
_NO_TOOL = re.compile(
    r"\w*(property|validator|serializer|contextmanager|guardrail)|[gs]etter|deleter|computed_field|overload"
    r"|abstractmethod|fixture|system_prompt|instructions|dynamic_prompt|entrypoint"
    r"|wrap_(tool|model)_call|(before|after)_(model|agent)"
)
_CONVERTS = re.compile(r"(to|from|as)_\w+|model_(post_init|dump\w*|validate\w*)|as(dict|tuple)|dict|json|copy")
_NO_TOOLS_BASE = re.compile(r"\w*(Enum|Error|Exception|Middleware|CallbackHandler|TestCase)|Protocol|(Run|Agent)Hooks")


class Definition:
    def __init__(self, node: Def, parents: tuple[Def | ast.ClassDef, ...]) -> None:
        self.node = node
        self.parents = parents
        self.owner = parents[-1] if parents and isinstance(parents[-1], ast.ClassDef) else None
        self.name = f"{self.owner.name}.{node.name}" if self.owner else node.name
        self.selectors: list[Selector] = []

    def looks_like_a_tool(self) -> bool:
        name = self.node.name
        if name.startswith("_") or name == "main" or (self.owner and _CONVERTS.fullmatch(name)) or _is_constant(self):
            return False
        return not any(_NO_TOOL.fullmatch(last_name(each)) for each in self.node.decorator_list)


class Selection:
    def __init__(self, tree: ast.Module, module: str, file: str, selectors: list[Selector]) -> None:
        self.file = file
        self.prefixes = {each.module: each.prefix(module, os.path.abspath(file)) for each in selectors}
        self.tree = tree
        self.is_test = re.search(r"(^|\.)test_\w*$|_test$", module) is not None
        self.exported = _exported(tree)
        self.classes: dict[str, ast.ClassDef] = {}
        self.definitions = list(self._find(tree, ()))
        for definition in self.definitions:
            definition.selectors = [each for each in selectors if self._chooses(each.member, definition)]
        self.chosen = [each for each in self.definitions if each.selectors]

    def _find(self, node: ast.AST, parents: tuple[Def | ast.ClassDef, ...]) -> Iterator[Definition]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.ClassDef):
                self.classes[child.name] = child
                yield from self._find(child, (*parents, child))
            elif isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
                yield Definition(child, parents)
                yield from self._find(child, (*parents, child))
            elif not isinstance(child, ast.expr):
                yield from self._find(child, parents)

    def _chooses(self, member: str, definition: Definition) -> bool:
        node, owner = definition.node, definition.owner
        if not member:
            top = owner or node
            return (
                len(definition.parents) == (1 if owner else 0)
                and not top.name.startswith("_")
                and (self.exported is None or top.name in self.exported)
                and not (self.is_test and top.name.lower().startswith("test"))
                and not (owner and any(_NO_TOOLS_BASE.fullmatch(last_name(base)) for base in owner.bases))
                and definition.looks_like_a_tool()
            )
        if member in (node.name, ".".join(each.name for each in (*definition.parents, node))):
            return True
        named_class, _, method = member.partition(".")
        if owner is None or owner.name not in self._with_bases(named_class):
            return False
        return node.name == method if method else definition.looks_like_a_tool()

    def _with_bases(self, name: str) -> list[str]:
        names = [name]
        for each in names:
            bases = map(last_name, self.classes[each].bases) if each in self.classes else ()
            names.extend(base for base in bases if base not in names)
        return names

    def notices(self) -> list[dict[str, Any]]:
        """One for each way in which the selectors spell this module."""
        notices = []
        for spelling, prefix in self.prefixes.items():
            texts = {it.name: [each.text for each in it.selectors if each.module == spelling] for it in self.chosen}
            functions = [{"name": prefix + name, "selectors": each} for name, each in texts.items() if each]
            others = sorted({each.name for each in self.definitions if not texts.get(each.name)})
            notices.append({"loaded": spelling, "functions": functions, "others": others})
        return notices

    def names(self, definition: Definition) -> tuple[str, str]:
        """What its calls give as their function and their module."""
        spelling = definition.selectors[0].module
        return self.prefixes[spelling] + definition.name, spelling

    def compile(self) -> CodeType:
        """The module's code, in which each chosen function has ours as its innermost decorator."""
        for each in self.chosen:
            decorator = ast.parse(
                f"__import__('badday_hook.tool').tool.decorator{self.names(each)!r}", mode="eval"
            ).body
            for part in ast.walk(decorator):
                ast.copy_location(part, each.node)
            each.node.decorator_list.append(decorator)
        return compile(self.tree, self.file, "exec", dont_inherit=True)


def _is_constant(definition: Definition) -> bool:
    """Whether it takes no argument and only returns a literal, as the getter of a schema does."""
    node = definition.node
    marks = {last_name(each) for each in node.decorator_list}
    parameters = sum(isinstance(each, ast.arg) for each in ast.walk(node.args))
    implied = definition.owner is not None and "staticmethod" not in marks
    body = node.body[ast.get_docstring(node) is not None :]
    if isinstance(node, ast.AsyncFunctionDef) or parameters > implied or marks - {"staticmethod", "classmethod"}:
        return False
    if len(body) != 1 or not isinstance(body[0], ast.Return) or body[0].value is None:
        return False
    try:
        ast.literal_eval(body[0].value)
    except (ValueError, TypeError):
        return False
    return True


def _exported(tree: ast.Module) -> set[str] | None:
    """`__all__`, unless there is none or it is computed."""
    names: set[str] | None = None
    for statement in tree.body:
        if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            continue
        if any(isinstance(each, ast.Name) and each.id == "__all__" for each in ast.walk(statement)):
            if not isinstance(statement, (ast.Assign, ast.AugAssign, ast.AnnAssign)) or statement.value is None:
                return None
            try:
                names = {*(names or ()), *ast.literal_eval(statement.value)}
            except (ValueError, TypeError):
                return None
    return names
