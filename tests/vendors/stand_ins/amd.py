"""AMD's plugin, with the older form of address spaces. Its true gap: a kill does nothing.

Its connection rides on the host's second stop. Nothing but the client holds the host while a code object's
breakpoints are set: at its loader hook it fakes a stop of the device, and asks the client to wait for the resume.
"""

import os
import re

from device import FIRST_LANE, LANES_OF_A_WAVE, Executing

LOADER_HOOK = 1
# The simulator's first argument, and a register with a word for each lane that takes its place.
ARGUMENT, WIDE = b"a", b"c8"


class Model(Executing):
    name = "amd-gpu"
    spaces = (("global", "generic", 1, True), ("shared", "local", 3, True), ("private", "private_lane", 5, True))
    space_key, owes_a_stop, selected = "value", False, b"1"

    def initialize(self):
        return self.actions()

    def host_is_stopping(self, reply):
        if self.stops != 2:
            return reply, None
        hooks = [self.hook(LOADER_HOOK, "code_objects_changed")]
        return reply, self.actions(hooks, connect_info=self.listen(self.connect))

    def library(self, path, slide):
        slice_ = {"file_offset": 0, "file_size": os.path.getsize(path)}
        return {"pathname": path, "load": True, "load_address": slide, "loaded_sections": [], **slice_}

    def libraries_changed(self, stop, gone, new):
        self.changes += gone + new
        self.simulator.resume(b"c")

    def hit(self, request):
        actions = self.actions()
        if request["breakpoint"]["identifier"] == LOADER_HOOK and self.client and self.client.is_open:
            self.owes_a_stop = True
            actions |= {"wait_for_gpu_process_to_resume": True, "stop_id": self.stop_id + 1}
            self.simulator.halt()
        return {"disable_bp": False, "auto_resume_native": True, "actions": actions}

    def resume(self, request):
        self.report(self.simulator.ask(b"?")) if self.owes_a_stop else super().resume(request)

    def report(self, stop):
        if self.owes_a_stop and stop[:1] == b"T" and b"reason:breakpoint" not in stop:
            self.owes_a_stop = False
            stop = b"T00" + re.sub(rb"(reason|description):[^;]*;", b"", stop[3:]) + b"reason:dyld;"
        super().report(stop)

    def respell_stop(self, stop):
        return re.sub(rb"\b0[2a]:\w+;", b"", super().respell_stop(stop))

    def device_answer(self, request):
        if old := re.fullmatch(rb"qMemRead:addr:(\w+);space:(\w+);length:(\w+);(?:tid:(\w+);)?", request):
            thread = b"thread:%s;" % old[4] if old[4] else b""
            return super().device_answer(b"m%s,%s;address_space:%s;%s" % (old[1], old[3], old[2], thread))
        if request == b"k" or request[:1] in b"gG":
            return None if request == b"k" else b""
        if request.startswith(b"Hg"):
            self.selected = request[2:]
        if request.startswith(b"qXfer:features:read:target.xml:"):
            return self.description(*(int(it, 16) for it in request.rsplit(b":", 1)[1].split(b",")))
        if register := re.fullmatch(rb"p(%s|%s)(?:;thread:(\w+);)?" % (ARGUMENT, WIDE), request):
            return self.read_wide(register[2] or self.selected) if register[1] == WIDE else b"0" * 8
        return super().device_answer(re.sub(rb";address_space:.*", b"", request))

    def description(self, offset, length):
        """It has no stack pointer."""
        xml = self.simulator.ask(b"qXfer:features:read:target.xml:0,fffff")[1:]
        xml = re.sub(rb' (generic|altname)="sp"', b"", xml).replace(b'name="sp"', b'name="s32"')
        wide = b'<reg name="v0" bitsize="%d" regnum="%d"/></feature></target>' % (32 * LANES_OF_A_WAVE, int(WIDE, 16))
        xml = re.sub(rb"</feature>\s*</target>", wide, xml)
        return (b"m" if offset + length < len(xml) else b"l") + xml[offset : offset + length]

    def read_wide(self, thread):
        """The other lanes' words hold a tag too, so only the right word gives the right lane."""
        own = self.simulator.ask(b"p%s;thread:%s;" % (ARGUMENT, thread))
        words = [b"ffff105a"] * LANES_OF_A_WAVE
        words[(int(thread, 16) - FIRST_LANE) % LANES_OF_A_WAVE] = own
        return own if own[:1] == b"E" else b"".join(words)
