"""Invented nested JSON Lines: a Caddy access log, and a shop's events with arrays and optional fields."""

import json
import random
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

START = datetime(2024, 3, 1)
AGENTS = [
    f"Mozilla/5.0 (X11; Linux x86_64; rv:{major}.0) Gecko/20100101 Firefox/{major}.{minor}"
    for major in range(60, 125)
    for minor in range(20)
]

Record = dict[str, Any]


def write_records(path: Path, make: Callable[[random.Random, float], Record], count: int) -> Path:
    """`make` gets how far through the file its record is, from 0 to 1."""
    chance = random.Random(3)
    with open(path, "w") as file:
        for number in range(count):
            file.write(json.dumps(make(chance, number / count), separators=(",", ":")) + "\n")
    return path


def caddy_hit(chance: random.Random, share: float) -> Record:
    user = int(100_000 * chance.random() ** 2)
    headers = {"User-Agent": [AGENTS[user % len(AGENTS)]], "Accept": ["*/*"], "Accept-Encoding": ["gzip, br"]}
    if chance.random() < 0.6:
        site = int(chance.paretovariate(0.8)) % 5000
        headers["Referer"] = [f"https://site{site}.example/p/{chance.randrange(9999)}"]
    if chance.random() < 0.3:
        headers["Cookie"] = ["REDACTED"]
    query = f"?id={chance.getrandbits(40):x}" if chance.random() < 0.4 else ""
    request: Record = {
        "remote_ip": f"10.{user >> 16}.{user >> 8 & 255}.{user & 255}",
        "remote_port": str(chance.randrange(1024, 65535)),
        "proto": "HTTP/2.0",
        "method": "GET",
        "host": chance.choice(["a.example", "b.example"]),
        "uri": f"/p/{int(chance.paretovariate(0.5)) % 200_000}{query}",
        "headers": headers,
    }
    if chance.random() < 0.9:
        version = chance.choice([771, 772])
        request["tls"] = {"resumed": chance.random() < 0.5, "version": version, "server_name": "a.example"}
    return {
        "level": "info",
        "ts": round(1_709_251_200 + share * 14 * 86_400, 6),
        "logger": "http.log.access",
        "msg": "handled request",
        "request": request,
        "duration": round(chance.lognormvariate(-4, 1), 6),
        "size": chance.randrange(50_000),
        "status": chance.choices([200, 404, 500], [95, 4, 1])[0],
        "resp_headers": {"Server": ["Caddy"], "Content-Type": [chance.choice(["text/html", "image/png"])]},
    }


def shop_event(chance: random.Random, share: float) -> Record:
    user = int(50_000 * chance.random() ** 2)
    event: Record = {
        "event_id": f"{chance.getrandbits(96):024x}",
        "ts": (START + timedelta(seconds=int(share * 45 * 86_400))).isoformat() + "Z",
        "type": chance.choices(["view", "cart", "purchase"], [70, 18, 12])[0],
        "user": {"id": user, "plan": "free" if user % 7 else "pro"},
        "context": {
            "page": {"path": f"/p/{int(chance.paretovariate(0.6)) % 50_000}"},
            "device": {"os": ["ios", "android", "web"][user % 3]},
        },
        "tags": chance.sample("abcde", chance.randrange(3)),
    }
    if chance.random() < 0.2:
        event["context"]["campaign"] = {"id": chance.randrange(200)}
    if event["type"] != "view":
        event["items"] = [
            {
                "sku": f"S{chance.randrange(5000)}",
                "qty": chance.randrange(1, 4),
                "price": chance.randrange(100, 20_000) / 100,
            }
            for _ in range(chance.randrange(1, 5))
        ]
    return event
