"""A fault in a function that has handlers of its own."""

import pytest

from peer import RUN, peer, raising  # noqa: F401

SHOP = """
import contextlib, json
DONE = []
def _post(order): DONE.append("post"); return "ok"
async def _send(order): return _post(order)
def _token(): DONE.append("token"); return "t"
def log(text): DONE.append(text)
@contextlib.contextmanager
def _session():
    DONE.append("open")
    yield DONE
    DONE.append("close")
"""
AGENT = """
import asyncio, inspect, shop
try:
    result = shop.refund(7)
    result = asyncio.run(result) if inspect.iscoroutine(result) else result
except Exception as error:
    result = f"raised {type(error).__name__}"
print(result, *shop.DONE)
"""
PAST = "raised TimeoutError"
# The source, what the caller gets, what one real run does, and what the handler does.
TOOLS = {
    "plain": (
        "def refund(order):\n try: return _post(order)\n except Exception as e: return f'{order}: {e}'",
        "7: It failed.", "post", "",
    ),
    "async": (
        """async def refund(order, *, note='n', **more):
 try: return await _send(order)
 except KeyError: return 'wrong'
 except OSError:
  await __import__('asyncio').sleep(0)
  log('handled')
  return note""",
        "n", "post", "handled",
    ),
    "prepared": (
        """def refund(order):
 '''Refunds.'''
 log('start')
 if not order: return 'none'
 token, reply = _token(), None
 reply = {'order': str(order)}
 reply['ok'] = False
 with _session() as db:
  try: reply['ok'] = _post(order)
  except Exception as e:
   db.rollback()
   reply['why'] = str(e)
  finally: log('last')
 log('end')
 return json.dumps(reply)""",
        '{"order": "7", "ok": false, "why": "It failed."}', "start token open post last close end", "",
    ),
    "method_and_closure": (
        """class Base:
 def say(self, text): return text.upper()
def make(prefix):
 class Shop(Base):
  __name = 'shop'
  def refund(self, order):
   try: return _post(order)
   except Exception: return super().say(prefix + self.__name + Shop.__name__)
 return Shop()
refund = make('a').refund""",
        "ASHOPSHOP", "post", "",
    ),
    "state_in_place": (
        "def refund(order):\n try: DONE.append('post')\n except Exception: return 'caught'", "caught", "post", "",
    ),
    "nested": (
        """def refund(order):
 try:
  import socket
  try: return _post(order)
  except socket.timeout: raise KeyError(order)
  except TimeoutError: raise KeyError(order)
 except KeyError as e: return f'outer {e}'""",
        "outer 7", "post", "",
    ),
    "translated": (
        "def refund(order):\n try: return _post(order)\n except OSError as e: raise ValueError(order) from e",
        "raised ValueError", "post", "",
    ),
    "other_class": ("def refund(order):\n try: return _post(order)\n except KeyError: return 1", PAST, "post", ""),
    "work_before": (
        "def refund(order):\n r = _post(order)\n try: return _token()\n except Exception: return 1",
        PAST, "post token", "",
    ),
    "work_before_with_a_builtins_name": (
        """class cache:
 set = staticmethod(_post)
def refund(order):
 cache.set(order)
 try: return _post(order)
 except Exception: return 1""",
        PAST, "post post", "",
    ),
    "work_after": (
        "def refund(order):\n try: _token()\n except Exception: return 1\n return _post(order)",
        PAST, "token post", "",
    ),
    "unbound": (
        "r = 'global'\ndef refund(order):\n try: r = _post(order)\n except Exception: return r", PAST, "post", "",
    ),
    "retry_loop": (
        "def refund(order):\n for _ in range(3):\n  try: return _post(order)\n  except Exception: pass",
        PAST, "post", "",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TOOLS)
def test_a_fault_arrives_as_the_functions_own_code_would_meet_it(peer, name):
    source, result, run, handler = TOOLS[name]
    peer.write(shop=SHOP + source, agent=AGENT)
    for requests, done in ([RUN], run), ([], ""):
        printed = peer.run(["shop:refund", "shop:log"], [*requests, raising("timeout")]).stdout
        assert printed.split() == f"{result} {done} {handler}".split()
        assert len(peer.calls) == 1


def test_a_function_that_only_returns_a_literal_is_no_tool_unless_it_is_named(peer):
    shop = """
        DATA = []
        def schema(): return {"name": "refund", "required": ["order"], "least": -1}
        def balance(): return {"left": DATA}
        def echo(text): return "ok"
        class Refund:
            @staticmethod
            def get_info():
                "Describes it."
                return {"name": "refund"}
            @staticmethod
            def invoke(order): return "ok"
            def title(self): return "Refund"
    """
    peer.write(shop=shop, agent="import shop")
    for functions, wrapped in [
        (["shop"], ["balance", "echo", "Refund.invoke"]),
        (["shop:Refund"], ["Refund.invoke"]),
        (["shop:get_info"], ["Refund.get_info"]),
    ]:
        peer.run(functions)
        assert peer.wrapped == wrapped
