"""The fork's mock. Every hook names `a.out`, and hooks ride on the host's first and third stops."""

import re

from plugin import Plugin, Relay
from wire import to_json

INITIALIZE, FIRST_STOP, THIRD_STOP = 1, 2, 3
SPACES = [
    {"name": "Global", "value": 1, "is_thread_specific": False},
    {"name": "Thread", "value": 2, "is_thread_specific": True},
]


class Model(Plugin):
    name = "mock-gpu"
    is_connected = False

    def host_is_stopping(self, reply):
        hooks = {1: self.hook(FIRST_STOP, "lw_init", "a.out"), 3: self.hook(THIRD_STOP, "mark", "a.out")}
        return reply, self.stops in hooks and self.actions([hooks[self.stops]])

    def initialize(self):
        return self.actions([self.hook(INITIALIZE, "lw_debugger_hook", "a.out", ["mark", "invalid_symbol"])])

    def hit(self, request):
        actions = self.actions()
        if request["breakpoint"]["identifier"] == INITIALIZE and not self.is_connected:
            self.is_connected = True
            actions["connect_info"] = self.listen(lambda socket: Relay(socket, self.command, self.device))
        return {"disable_bp": True, "auto_resume_native": True, "actions": actions}

    def device(self, request):
        if re.match(rb"[cCsSk]|vCont;", request):
            return False
        if request == b"jAddressSpacesInfo":
            return to_json(SPACES)
        return b"E01" if re.match(rb"[mMZz]|x(?!0,0$)|qMemoryRegionInfo", request) else None
