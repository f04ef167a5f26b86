"""A stub on standard I/O that recites the replies in its argument: a JSON object from the start of a request to them."""

import json
import os
import re
import sys

replies: dict[str, list[str]] = json.loads(sys.argv[1])
inbox = ""
while piece := os.read(0, 4096).decode():
    *requests, inbox = re.split(r"#..", inbox + piece)
    for request in (it.partition("$")[2] for it in requests):
        for reply in next((it for start, it in replies.items() if request.startswith(start)), [""]):
            escaped = reply.replace("}", "}]")
            print(f"+${escaped}#{sum(escaped.encode()) % 256:02x}", end="", flush=True)
