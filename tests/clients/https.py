"""Lists refunds twice, then posts one until it gets a reply: https.py CLIENT [BASE]"""

import asyncio
import json
import sys

BASE = (sys.argv[2:] or ["https://api.shop.test"])[0]
URL, REFUND = f"{BASE}/v1/refunds", {"charge": "ch_1"}


def with_requests():
    import requests

    session = requests.Session()
    return lambda method, body: session.request(method, URL, json=body).json()


def with_httpx(**options):
    import httpx

    client = httpx.Client(**options)
    return lambda method, body: client.request(method, URL, json=body).json()


def with_httpx_transport():
    """A client with a transport of its own ignores the variables."""
    import httpx

    return with_httpx(transport=httpx.HTTPTransport(), trust_env=False)


def with_async_httpx():
    import httpx

    client, loop = httpx.AsyncClient(trust_env=False), asyncio.new_event_loop()
    return lambda method, body: loop.run_until_complete(client.request(method, URL, json=body)).json()


def with_urllib():
    import ssl
    from urllib.request import Request, urlopen

    context = ssl.create_default_context()
    # The default from Python 3.13 on.
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return lambda method, body: json.load(
        urlopen(Request(URL, body and json.dumps(body).encode(), {"content-type": "application/json"}), context=context)
    )


def with_urllib3():
    import urllib3

    pool = urllib3.PoolManager(retries=False)
    return lambda method, body: pool.request(method, URL, json=body).json()


def with_aiohttp():
    import aiohttp

    loop, sessions = asyncio.new_event_loop(), []

    async def send(method, body):
        sessions[:] = sessions or [aiohttp.ClientSession()]
        async with sessions[0].request(method, URL, json=body) as response:
            return await response.json(content_type=None)

    return lambda method, body: loop.run_until_complete(send(method, body))


def with_stripe():
    import stripe

    client = stripe.StripeClient("none", base_addresses={"api": BASE}, max_network_retries=0)
    return lambda method, body: client.raw_request(method.lower(), "/v1/refunds", **(body or {})).data


send = globals()[f"with_{sys.argv[1]}"]()
assert send("GET", None) == send("GET", None) == {"data": []}
try:
    send("POST", REFUND)
except Exception as error:  # noqa: BLE001
    print(type(error).__name__)
    print(send("POST", REFUND)["id"])
