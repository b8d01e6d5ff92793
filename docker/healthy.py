#!/usr/bin/env python3
"""Exits 0 if this container's service answers. usage: healthy.py master|worker|jupyter"""

import json
import os
import sys
from urllib.request import ProxyHandler, build_opener

# Each one's usual port, its page, and a key there that is filled once it is ready.
SERVICES = {
    "master": (8080, "json/", "status"),
    "worker": (8081, "json/", "masterwebuiurl"),
    "jupyter": (8888, "api", "version"),
}

port, page, key = SERVICES[sys.argv[1]]
with build_opener(ProxyHandler({})).open(
    f"http://127.0.0.1:{os.environ.get('UI_PORT', port)}/{page}", timeout=5
) as answer:
    sys.exit(not json.load(answer)[key])
