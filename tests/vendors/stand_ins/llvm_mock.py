"""LLVM's mock. Its device has one thread and its registers: it never runs, and refuses memory and breakpoints.

A style is another way in which a plugin may start, or a fault:

  lasting   hooks stay enabled, and are hit again
  at-once   the connection is in the first actions
  in-stop   the connection is in the host's stop reply, at a hook
  faulty    the host's `c` is refused
"""

import re

from plugin import Plugin, Relay

INITIALIZE, COMPUTE, FINISH, CONNECT = 1, 2, 3, 4


class Model(Plugin):
    name = "mock"
    feature, prefix, stop_key = b"accelerator-plugins+", b"jAcceleratorPlugin", b"accelerator-actions"
    by_name, by_address = "by_name", "by_address"
    seen = frozenset()

    def actions(self, breakpoints=(), **more):
        common = {"plugin_name": self.name, "session_name": "", "identifier": next(self.identifiers)}
        return common | {"breakpoints": breakpoints} | more

    def connection(self):
        def connect(socket):
            Relay(socket, self.command, self.device)

        self.seen |= {"connected"}
        return self.actions(connect_info=self.listen(connect, platform_name="host", triple="x86_64-unknown-linux-gnu"))

    def device(self, request):
        if re.match(rb"[cCsSk]|vCont;", request):
            return False
        return b"E01" if re.match(rb"[mMZz]|x(?!0,0$)|qMemoryRegionInfo", request) else None

    def answer(self, request):
        return b"E01" if self.style == "faulty" and request == b"c" else super().answer(request)

    def initialize(self):
        if self.style == "at-once":
            return self.connection()
        return self.actions([self.hook(INITIALIZE, "mock_initialize", symbols=["mock_compute"])])

    def hit(self, request):
        reply = {"disable_bp": self.style != "lasting", "auto_resume_native": False, "actions": None}
        identifier = request["breakpoint"]["identifier"]
        if identifier == INITIALIZE and identifier not in self.seen:
            hooks = [self.hook(FINISH, "mock_finish", shlib="a.out"), self.hook(CONNECT, "mock_connect")]
            if address := request["symbol_values"][0]["value"]:
                hooks.append({"identifier": COMPUTE, "by_address": {"load_address": address}, "symbol_names": []})
            reply["actions"] = self.actions(hooks)
        elif identifier == CONNECT and identifier not in self.seen and self.style != "in-stop":
            reply["actions"] = self.connection()
        self.seen |= {identifier}
        return reply

    def host_is_stopping(self, reply):
        is_due = self.style == "in-stop" and CONNECT in self.seen and "connected" not in self.seen
        return reply, self.connection() if is_due and b"reason:breakpoint" in reply else None
