"""Ends a test or an example that is about to reach for another host."""

import os
import sys


def refuse_other_hosts(event: str, arguments: tuple[object, ...]) -> None:
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "localhost", None):
        print(f"a test tried to reach {host!r}", file=sys.__stderr__, flush=True)
        os._exit(1)


sys.addaudithook(refuse_other_hosts)
