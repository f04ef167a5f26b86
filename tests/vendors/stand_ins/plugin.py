"""What every plugin that is built into lldb-server has: the real server in front, and its own packets beside it."""

import itertools
import json
import socket
import subprocess

from wire import INTERRUPT, READERS, Link, framed, from_json, is_resume, run_loop, to_json


class Relay:
    """A connection to a real lldb-server. Bytes pass as they are, so that its faults pass too.

    `answer` gives a reply of our own, False for none, or None to pass the request on.
    """

    def __init__(self, client, command, answer, amend=lambda request, reply: reply, on_end=lambda: None):
        ours, theirs = socket.socketpair()
        subprocess.Popen(command(theirs.fileno()), pass_fds=[theirs.fileno()])
        theirs.close()
        self.answer, self.amend, self.request, self.own, self.running = answer, amend, b"", [], False
        self.client = Link(client, self.from_client, lambda: self.server.close() or on_end())
        self.server = Link(ours, self.from_server, lambda: self.client.close() or on_end())

    def from_client(self, frame, payload):
        reply = self.answer(payload) if payload else None
        if payload and reply is not False:
            self.request, self.running = payload, reply is None and is_resume(payload)
        if reply not in (None, False):
            # The server still acknowledges a packet, and its empty reply makes way for ours.
            self.own.append(reply)
            frame = framed(b"vMustReplyEmpty")
        if reply is not False:
            self.server.send(frame)

    def from_server(self, frame, payload):
        if payload is not None and self.own:
            frame = framed(self.own.pop(0))
        elif payload and not (self.running and payload.startswith(b"O")):
            self.running = False
            amended = self.amend(self.request, payload)
            frame = frame if amended == payload else framed(amended)
        self.client.send(frame)

    def interrupt(self):
        self.server.send(INTERRUPT)


class Plugin:
    """A model overrides `initialize`, `hit` and `host_is_stopping`, and names its device in `connect`."""

    name = ""
    feature, prefix, stop_key = b"gpu-plugins+", b"jGPUPlugin", b"gpu-actions"
    by_name, by_address = "name_info", "addr_info"

    def __init__(self, style, lldb_server, descriptor, program=None):
        self.style, self.lldb_server, self.descriptor, self.program = style, lldb_server, int(descriptor), program
        self.identifiers, self.stops = itertools.count(1), 0

    def command(self, descriptor):
        program = ["--", self.program] if self.program else []
        return [self.lldb_server, "gdbserver", f"--fd={descriptor}", *program]

    def serve(self):
        client = socket.socket(fileno=self.descriptor)
        self.host = Relay(client, self.command, self.answer, self.amend, self.host_has_ended)
        run_loop()

    def actions(self, breakpoints=(), **more):
        flags = ["wait_for_gpu_process_to_stop", "load_libraries", "resume_gpu_process"]
        fork = dict.fromkeys([*flags, "wait_for_gpu_process_to_resume"], False) | {"symbol_names": []}
        common = {"plugin_name": self.name, "session_name": "", "identifier": next(self.identifiers)}
        return common | {"breakpoints": breakpoints} | fork | more

    def hook(self, identifier, function, shlib=None, symbols=()):
        locators = {self.by_name: {"function_name": function, "shlib": shlib}, self.by_address: None}
        return {"identifier": identifier, **locators, "symbol_names": symbols}

    def listen(self, connect, **keys):
        """The `connect_info` of a loopback port, whose one connection goes to `connect`."""
        listener = socket.create_server(("127.0.0.1", 0))

        def accept():
            connection = listener.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            del READERS[listener]
            connect(connection)

        READERS[listener] = accept
        url = f"connect://127.0.0.1:{listener.getsockname()[1]}"
        return {"connect_url": url, "synchronous": True, "copy_cpu_breakpoints_during_attaching": False} | keys

    def answer(self, request):
        name, _, body = request.partition(b":")
        if name == self.prefix + b"Initialize":
            return to_json([self.initialize()])
        handler = {self.prefix + b"BreakpointHit": self.hit, self.prefix + b"Symbols": self.symbols}.get(name)
        try:
            if handler and (arguments := from_json(body))["plugin_name"] == self.name:
                return to_json(handler(arguments))
        except (KeyError, TypeError, ValueError, IndexError):
            pass
        return b"Eff" if handler else None

    def amend(self, request, reply):
        if request.startswith(b"qSupported"):
            return reply + b";" + self.feature
        is_first = request == b"?" and not self.stops
        if reply.startswith(b"T") and (is_first or is_resume(request)):
            self.stops += 1
            reply, actions = self.host_is_stopping(reply)
            if actions:
                reply += b"%s:%s;" % (self.stop_key, json.dumps(actions).encode().hex().encode())
        elif reply[:1] in b"WX" and (is_resume(request) or request == b"k") or request[:1] == b"D":
            self.host_has_ended()
        return reply

    def host_is_stopping(self, reply):
        return reply, None

    def symbols(self, request):
        return {}

    def host_has_ended(self):
        pass
