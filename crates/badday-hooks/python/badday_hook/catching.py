"""Lets a function whose work is all in one `try` meet a fault in its own handlers.

A second function is made from its source. In that one the `try` only raises the fault, and of the rest there is only
what computes values. So nothing is done twice.
"""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from .effects import Effects, is_aside, last_name
from .selection import Def
from .stand_in import ASYNC_GENERATOR, COROUTINE, GENERATOR, VARKEYWORDS, parameters

_FAULT = "_badday_fault_"


def handlers_of(function: FunctionType) -> FunctionType | None:
    """It takes the value of each parameter, and then the fault, which it raises if no handler takes it."""
    code = function.__code__
    if code.co_flags & (GENERATOR | ASYNC_GENERATOR):
        return None
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename, function.__globals__)))
        node, owner = next(_find(tree, code, ""))
        body = _Reducer(code, node).reduce(node.body)
        if body is None:
            return None
        new = _compile(code, node, owner, body)
        cells = dict(zip(code.co_freevars, function.__closure__ or ()))
        return FunctionType(new, function.__globals__, None, None, tuple(cells[name] for name in new.co_freevars))
    except (SyntaxError, ValueError, KeyError, StopIteration):
        # The source is gone, or is not that of this code.
        return None


def _find(node: ast.AST, code: CodeType, owner: str) -> Iterator[tuple[Def, str]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)) and child.name == code.co_name:
            starts = {child.lineno, *(each.lineno for each in child.decorator_list)}
            if code.co_firstlineno in starts:
                yield child, owner
        yield from _find(child, code, child.name if isinstance(child, ast.ClassDef) else owner)


class _Reducer:
    def __init__(self, code: CodeType, node: Def) -> None:
        self.locals = _locals(code)
        #: The arguments, and what is made of them.
        self.given = set(parameters(code)) - {"self", "cls"}
        made = (
            each for each in ast.walk(node) if isinstance(each, (ast.Assign, ast.AnnAssign)) and _is_new(each.value)
        )
        self.own = self.locals | {name + "[]" for each in made for name in Effects(self.locals, each).writes}
        if code.co_flags & VARKEYWORDS:
            self.own.add(parameters(code)[-1] + "[]")

    def effects(self, *nodes: ast.AST) -> Effects:
        return Effects(self.own, *nodes)

    def reduce(self, body: list[ast.stmt]) -> list[ast.stmt] | None:
        """What is left of `body`, if one `try` in it has all the work."""
        for at, statement in enumerate(body):
            if isinstance(statement, (ast.Try, ast.With, ast.AsyncWith)) and self.effects(*statement.body).works:
                opened = [] if isinstance(statement, ast.Try) else statement.items
                after = body[at + 1 :]
                if not self._only_prepares([*body[:at], *opened], statement.body) or self.effects(*after).works:
                    return None
                inner = self._try(statement) if isinstance(statement, ast.Try) else self._with(statement)
                return inner and [*self._prepare([*body[:at], *opened]), *inner, *self._conclude(after)]
        return None

    def _only_prepares(self, before: list[ast.AST], work: list[ast.stmt]) -> bool:
        inside = self.effects(*work).reads
        for each in map(self.effects, before):
            # A call that gets nothing of the arguments, where the `try` does, only prepares.
            if each.changes_state or any(call & self.given or not inside & self.given for call in each.work):
                return False
            if each.reads & self.given:
                self.given |= {name.removesuffix("[]") for name in each.writes}
        return True

    def _with(self, statement: ast.With | ast.AsyncWith) -> list[ast.stmt] | None:
        suppresses = any(last_name(each.context_expr) == "suppress" for each in statement.items)
        return None if suppresses else self.reduce(statement.body)

    def _try(self, statement: ast.Try) -> list[ast.stmt] | None:
        if self.effects(*statement.finalbody).leaves or self.effects(*statement.orelse).works:
            return None
        inner = self.reduce(statement.body)
        if not statement.handlers:
            return inner
        imports = [each for each in statement.body if isinstance(each, (ast.Import, ast.ImportFrom))]
        body = inner or [*self._prepare([*imports]), *_parse(f"raise {_FAULT}", statement.body[-1])]
        for handler in statement.handlers:
            # There may be no connection to roll back.
            handler.body = [_attempt(each, "NameError", []) if is_aside(each) else each for each in handler.body]
        # An inner handler's unbound local is no error of the function's.
        unbound = _parse("try: pass\nexcept NameError: raise", statement)[0].handlers
        reduced = ast.Try(body, unbound + statement.handlers, self._conclude(statement.orelse), [])
        return [ast.copy_location(reduced, statement)]

    def _prepare(self, before: list[ast.AST]) -> Iterator[ast.stmt]:
        """What cannot be computed again leaves its names unbound."""
        for each in before:
            effects = self.effects(each)
            names = sorted({name.removesuffix("[]") for name in effects.writes})
            unbind = _parse("".join(f"{name} = None; del {name}\n" for name in names), each)
            if not isinstance(each, ast.stmt) or effects.acts or effects.leaves:
                yield from unbind
            elif not isinstance(each, (ast.Global, ast.Nonlocal)):
                yield _attempt(each, "Exception", unbind)

    def _conclude(self, after: list[ast.stmt]) -> list[ast.stmt]:
        """A handler may go on into these."""
        kept = [each for each in after if not is_aside(each)]
        return [_parse(f"raise {_FAULT}", each)[0] if self.effects(each).acts else each for each in kept]


def _is_new(value: ast.expr | None) -> bool:
    is_display = isinstance(value, (ast.Dict, ast.List, ast.Set, ast.DictComp, ast.ListComp))
    return is_display or (isinstance(value, ast.Call) and last_name(value) in ("dict", "list", "set"))


def _locals(code: CodeType) -> set[str]:
    return {name for name in code.co_varnames + code.co_cellvars if name.isidentifier()}


def _parse(text: str, place: ast.AST) -> list[Any]:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        ast.copy_location(node, getattr(place, "context_expr", place))
    return tree.body


def _attempt(statement: ast.stmt, caught: str, otherwise: list[ast.stmt]) -> ast.stmt:
    attempt: ast.Try = _parse(f"try: pass\nexcept {caught}: pass", statement)[0]
    attempt.body = [statement]
    attempt.handlers[0].body += otherwise
    return attempt


def _compile(code: CodeType, node: Def, owner: str, body: list[ast.stmt]) -> CodeType:
    shared = [each for each in node.body if isinstance(each, (ast.Global, ast.Nonlocal))]
    # The class mangles private names as the function's own does. Its locals stay locals, though nothing binds them.
    outer = _parse(
        f"""def outer({", ".join(code.co_freevars)}):
 class _{owner}:
  {"async " if code.co_flags & COROUTINE else ""}def {node.name}({", ".join([*parameters(code), _FAULT])}):
   if 0: {" = ".join([*sorted(_locals(code)), "None"])}""",
        node,
    )[0]
    outer.body[0].body[0].body += [*shared, *body]
    new = compile(ast.Module([outer], []), code.co_filename, "exec", dont_inherit=True)
    for _ in ("outer", "class", "function"):
        new = next(each for each in new.co_consts if isinstance(each, CodeType))
    return new
