"""What a piece of a function reads and does, as far as its text shows."""

from __future__ import annotations

import ast
import re

# These only compute a value. A method that is called `set` or `list` may do anything.
_PURE_BUILTINS = re.compile(
    r"str|int|float|bool|len|repr|round|abs|min|max|sum|any|all|sorted|list|dict|set|tuple|range|zip|enumerate|type"
    r"|isinstance|getattr|hasattr"
)
_PURE = re.compile(
    r"[lr]?strip|lower|upper|title|split|join|format|startswith|endswith|encode|decode|keys|values|items"
    r"|dumps|loads|quote|urlencode|urljoin|getenv|now|today|time|monotonic|perf_counter|isoformat"
    r"|str[fp]time|Decimal|Path|[A-Z]\w*(Error|Exception)"
)
_ASIDE = re.compile(r"print|log|debug|info|warn(ing)?|error|exception|rollback|a?close|release|disconnect|dispose")
_MUTATES = re.compile(r"append|extend|add|update|setdefault|pop")
_PREPARES = re.compile(
    r"_?((validate|normali[sz]e|format|build|model_dump)(_\w+)?|json|[A-Z]\w*"
    r"|((get|open)_(\w+_)?)?(open|connect|connection|conn|cursor|client|session|db|database|begin|transaction))"
)


class Effects:
    """`own` has the function's local names. To change anything else is work."""

    def __init__(self, own: set[str], *nodes: ast.AST) -> None:
        self.reads = _names(*nodes)
        #: The names that it binds, or whose contents it changes.
        self.writes: set[str] = set()
        #: For each call that may be a tool's work, the names in it.
        self.work: list[set[str]] = []
        #: It does more than compute a value.
        self.acts = False
        self.leaves = False
        for node in nodes:
            self._visit(node)
        self.changes_state = not self.writes <= own
        self.works = self.changes_state or bool(self.work)

    def _visit(self, node: ast.AST) -> None:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            self.writes.add(node.name)
            self.acts |= isinstance(node, ast.ClassDef) or bool(node.decorator_list)
            return
        if isinstance(node, ast.Call):
            self._call(node)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            self.writes.add(node.id)
        elif isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            self.writes.add(_contents(node))
        self.acts |= isinstance(node, (ast.Await, ast.With, ast.AsyncWith, ast.AsyncFor, ast.While))
        self.leaves |= isinstance(node, (ast.Return, ast.Raise, ast.Assert))
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.comprehension) and child is node.target):
                self._visit(child)

    def _call(self, call: ast.Call) -> None:
        name = last_name(call)
        if _MUTATES.fullmatch(name) and isinstance(call.func, ast.Attribute):
            self.writes.add(_contents(call.func))
        elif not _is_pure(call):
            self.acts = True
            if not _ASIDE.fullmatch(name) and not _PREPARES.fullmatch(name):
                self.work.append(_names(call))


def is_aside(statement: ast.stmt) -> bool:
    """Whether it only logs or cleans up, so that the function's result is the same without it."""
    if isinstance(statement, ast.If):
        return all(map(is_aside, statement.body + statement.orelse))
    value = statement.value if isinstance(statement, ast.Expr) else None
    value = value.value if isinstance(value, ast.Await) else value
    return isinstance(value, ast.Call) and _ASIDE.fullmatch(last_name(value)) is not None


def last_name(node: ast.expr) -> str:
    """`tool` for `agent.tool(retries=2)`."""
    while isinstance(node, (ast.Call, ast.Subscript)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _is_pure(call: ast.Call) -> bool:
    is_builtin = isinstance(call.func, ast.Name) and _PURE_BUILTINS.fullmatch(call.func.id)
    return bool(is_builtin or _PURE.fullmatch(last_name(call))) or _gets_a_key(call)


def _gets_a_key(call: ast.Call) -> bool:
    """`options.get("note")`, and not `client.get("/orders")`."""
    key = call.args[0].value if call.args and isinstance(call.args[0], ast.Constant) else None
    return last_name(call) == "get" and isinstance(key, str) and key.isidentifier()


def _names(*nodes: ast.AST) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def _contents(node: ast.expr) -> str:
    """`db[]` for `db.refunds[key]`. To change what a parameter holds is not to bind it."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return getattr(node, "id", "") + "[]"
