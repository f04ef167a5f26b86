"""Packets, and one loop that serves every socket, as lldb-server's does."""

import json
import re
import select

FRAME = re.compile(rb"\$([^#]*)#(..)|[^$]", re.DOTALL)
INTERRUPT = b"\x03"
READERS = {}


def framed(payload):
    return b"$%s#%02x" % (payload, sum(payload) % 256)


def to_json(value):
    return re.sub(rb"[#$*}]", lambda it: b"}%c" % (it[0][0] ^ 0x20), json.dumps(value).encode())


def from_json(payload):
    return json.loads(re.sub(rb"}(.)", lambda it: bytes([it[1][0] ^ 0x20]), payload, flags=re.DOTALL))


def is_resume(request):
    return bool(re.match(rb"vCont;|[cs]$|[CS][0-9a-f]{2}$", request))


class Link:
    """One socket. `on_frame` gets each packet or single byte, with the packet's payload."""

    def __init__(self, socket, on_frame, on_close=lambda: None):
        self.socket, self.on_frame, self.on_close, self.waiting = socket, on_frame, on_close, b""
        READERS[socket] = self.read

    def read(self):
        try:
            data = self.socket.recv(1 << 16)
        except OSError:
            data = b""
        if not data:
            self.close()
            return self.on_close()
        self.waiting += data
        while match := FRAME.match(self.waiting):
            self.waiting = self.waiting[match.end() :]
            self.on_frame(match[0], match[1])

    def send(self, data):
        try:
            self.socket.sendall(data)
        except OSError:
            pass  # The next read finds that it has closed.

    def close(self):
        READERS.pop(self.socket, None)
        self.socket.close()

    @property
    def is_open(self):
        return self.socket in READERS


def run_loop():
    while READERS:
        for ready in select.select(list(READERS), [], [])[0]:
            if ready in READERS:
                READERS[ready]()
