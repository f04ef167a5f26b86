"""A plugin as small as LLVM's mock, in front of two real lldb-servers. It shares no code with Lanewise's server.

Usage: mock.py STYLE LLDB_SERVER FD PROGRAM

The device has one thread and its registers. It never runs, and refuses memory and breakpoints.
STYLE is `mock`, or one of the other ways in which vendors' plugins start:

  lasting   hooks stay enabled, and are hit again
  at-once   the connection is in the first actions
  in-stop   the connection is in the host's stop reply, at a hook
"""

import itertools
import json
import re
import socket
import subprocess
import sys
import threading

STYLE, LLDB_SERVER, CLIENT, PROGRAM = sys.argv[1:]
PACKET = re.compile(rb"\$([^#]*)#..|[^$]", re.DOTALL)
INITIALIZE, COMPUTE, FINISH, CONNECT = 1, 2, 3, 4
ACTION_IDS = itertools.count(1)
SEEN = set()


def frames(source):
    """Each packet or single byte that arrives, with the packet's payload."""
    waiting = b""
    while data := source.recv(1 << 16):
        waiting += data
        while match := PACKET.match(waiting):
            waiting = waiting[match.end() :]
            yield match[0], match[1]


def framed(payload):
    return b"$%s#%02x" % (payload, sum(payload) % 256)


def serve(client, answer, amend=lambda reply: reply):
    """Relays a connection to a new lldb-server. `answer` gives a reply of our own, False for none, or None to pass."""
    server, theirs = socket.socketpair()
    command = [LLDB_SERVER, "gdbserver", f"--fd={theirs.fileno()}", "--", PROGRAM]
    subprocess.Popen(command, pass_fds=[theirs.fileno()])
    theirs.close()
    ours = []

    def relay_replies():
        for frame, payload in frames(server):
            if payload is not None and ours:
                frame = framed(ours.pop())
            elif payload:
                frame = framed(amend(payload))
            client.sendall(frame)
        client.shutdown(socket.SHUT_RDWR)

    threading.Thread(target=relay_replies, daemon=True).start()
    for frame, payload in frames(client):
        reply = answer(payload) if payload else None
        if reply:
            # The server still acknowledges a packet, and its empty reply makes way for ours.
            ours.append(reply)
            frame = framed(b"vMustReplyEmpty")
        if reply is not False:
            server.sendall(frame)


def device(request):
    if re.match(rb"[cCsSk]|vCont;", request):
        return False
    return b"E01" if re.match(rb"[mMZz]|x(?!0,0$)|qMemoryRegionInfo", request) else None


def start_device():
    listener = socket.create_server(("127.0.0.1", 0))

    def accept():
        connection = listener.accept()[0]
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        serve(connection, device)

    threading.Thread(target=accept, daemon=True).start()
    url = f"connect://127.0.0.1:{listener.getsockname()[1]}"
    return {"connect_url": url, "platform_name": "host", "triple": "x86_64-unknown-linux-gnu", "synchronous": True}


def hook(identifier, name, shlib=None, symbols=()):
    by_name = {"function_name": f"mock_{name}", "shlib": shlib}
    return {"identifier": identifier, "by_name": by_name, "by_address": None, "symbol_names": symbols}


def actions(breakpoints=(), **more):
    identifier = next(ACTION_IDS)
    return {"plugin_name": "mock", "session_name": "", "identifier": identifier, "breakpoints": breakpoints, **more}


def hit(request):
    if request["plugin_name"] != "mock":
        raise KeyError(request["plugin_name"])
    reply = {"disable_bp": STYLE != "lasting", "auto_resume_native": False, "actions": None}
    identifier = request["breakpoint"]["identifier"]
    if identifier == INITIALIZE and identifier not in SEEN:
        hooks = [hook(FINISH, "finish", shlib="app"), hook(CONNECT, "connect")]
        if address := request["symbol_values"][0]["value"]:
            hooks.append({"identifier": COMPUTE, "by_address": {"load_address": address}, "symbol_names": []})
        reply["actions"] = actions(hooks)
    elif identifier == CONNECT and identifier not in SEEN and STYLE != "in-stop":
        reply["actions"] = actions(connect_info=start_device())
    SEEN.add(identifier)
    return reply


def amend_host(reply):
    if b"PacketSize=" in reply:
        return reply + b";accelerator-plugins+"
    if STYLE == "in-stop" and b"reason:breakpoint" in reply and CONNECT in SEEN and "connected" not in SEEN:
        SEEN.add("connected")
        return (
            reply
            + b"accelerator-actions:%s;" % json.dumps(actions(connect_info=start_device())).encode().hex().encode()
        )
    return reply


def host(request):
    name, _, body = request.partition(b":")
    if name == b"jAcceleratorPluginInitialize" and STYLE == "at-once":
        reply = [actions(connect_info=start_device())]
    elif name == b"jAcceleratorPluginInitialize":
        reply = [actions([hook(INITIALIZE, "initialize", symbols=["mock_compute"])])]
    elif name == b"jAcceleratorPluginBreakpointHit":
        try:
            reply = hit(json.loads(re.sub(rb"}(.)", lambda it: bytes([it[1][0] ^ 0x20]), body, flags=re.DOTALL)))
        except (KeyError, TypeError, ValueError):
            return b"Eff"
    else:
        return None
    return json.dumps(reply).encode().replace(b"}", b"}]")


serve(socket.socket(fileno=int(CLIENT)), host, amend_host)
