"""Code that takes the place of a function's own, and hands each call to a `Tool`.

The function object stays the same. So its signature, annotations, globals and docstring do, and whoever holds it
already calls the new code.
"""

from __future__ import annotations

import ast
import functools
import sys
from types import CodeType

VARARGS, VARKEYWORDS, GENERATOR, COROUTINE, ASYNC_GENERATOR = 0x4, 0x8, 0x20, 0x80, 0x200

_BODIES = {
    0: "return 'tool'.call({values})",
    COROUTINE: "return await 'tool'.call_async({values})",
    GENERATOR: "return (yield from 'tool'.stream({values}))",
    # There is no `yield from` for these.
    ASYNC_GENERATOR: """_stream_ = 'tool'.stream_async({values})
   _step_ = _stream_.asend(None)
   while True:
    try: _item_ = await _step_
    except StopAsyncIteration: return
    try: _step_ = _stream_.asend((yield _item_))
    except BaseException as _error_: _step_ = _stream_.athrow(_error_)""",
}


def parameters(code: CodeType) -> tuple[str, ...]:
    """In Python's order: positional, keyword-only, `*args`, `**kwargs`."""
    stars = bool(code.co_flags & VARARGS) + bool(code.co_flags & VARKEYWORDS)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars]


def code_for(code: CodeType, tool: object) -> CodeType:
    kind = code.co_flags & (GENERATOR | COROUTINE | ASYNC_GENERATOR)
    template = _template(kind, _signature(code), parameters(code), code.co_freevars)
    template = template.replace(
        co_consts=tuple(tool if each == "tool" else each for each in template.co_consts),
        co_name=code.co_name,
        co_filename=code.co_filename,
        co_firstlineno=code.co_firstlineno,
    )
    if sys.version_info >= (3, 11):
        return template.replace(co_qualname=code.co_qualname)
    return template


def _signature(code: CodeType) -> str:
    names = parameters(code)
    named = code.co_argcount + code.co_kwonlyargcount
    words = list(names[: code.co_argcount])
    if code.co_posonlyargcount:
        words.insert(code.co_posonlyargcount, "/")
    if code.co_flags & VARARGS:
        words.append("*" + names[named])
    elif code.co_kwonlyargcount:
        words.append("*")
    words += names[code.co_argcount : named]
    if code.co_flags & VARKEYWORDS:
        words.append("**" + names[-1])
    return ", ".join(words)


@functools.cache
def _template(kind: int, signature: str, names: tuple[str, ...], free: tuple[str, ...]) -> CodeType:
    body = _BODIES[kind].format(values="(" + "".join(name + "," for name in names) + ")")
    # Python takes new code only if it has as many free variables as the old.
    tree = ast.parse(f"""def outer({", ".join(free)}):
 {"async " if kind & (COROUTINE | ASYNC_GENERATOR) else ""}def function({signature}):
  if 0: [{", ".join(free)}]
  with 'tool':
   {body}""")
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            vars(node).update(lineno=1, end_lineno=1, col_offset=0, end_col_offset=0)
    code = compile(tree, "", "exec", dont_inherit=True)
    for _ in ("outer", "function"):
        code = next(each for each in code.co_consts if isinstance(each, CodeType))
    return code
