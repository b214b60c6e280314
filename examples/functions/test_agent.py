"""pytest test_agent.py"""

from functools import partial

import agent
import make_db
import shop


def make_shop(workdir):
    make_db.make(workdir / "shop.db")


def test_the_repaired_agent_refunds_once(badday):
    refunds = badday.sqlite("{workdir}/shop.db", "refunds")
    repaired = partial(agent.answer, repaired=True)
    badday.explore(repaired, "Refund 2500 cents of order 1.", tools=shop, state=refunds, setup=make_shop)
