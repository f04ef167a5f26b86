"""Intel's plugin. Its placeholder thread is always listed, and one lane carries a stop's reason.

It speaks through the host: it halts the host with SIGINT to announce a code object, or a stop of the device.
"""

import os
import re

from device import Executing
from wire import is_resume

MODULE_CREATE = 1
IMAGE_SIZE, IMAGES = 1 << 16, 8


class Model(Executing):
    name = "intelgt"
    spaces = (("global", "global", 0, False), ("shared", "slm", 1, True))
    pending, images, count = None, None, 0

    def initialize(self):
        return self.actions([self.hook(MODULE_CREATE, "driver_initialized", symbols=["images"])])

    def hit(self, request):
        actions = self.actions()
        if request["breakpoint"]["identifier"] == MODULE_CREATE and self.images is None:
            self.images = request["symbol_values"][0]["value"] or 0
            actions |= {"connect_info": self.listen(self.connect), "resume_gpu_process": True}
        return {"disable_bp": True, "auto_resume_native": True, "actions": actions}

    def library(self, path, slide):
        address, self.count = self.images + self.count % IMAGES * IMAGE_SIZE, self.count + 1
        memory = {"native_memory_address": address, "native_memory_size": os.path.getsize(path)}
        return {"pathname": f"memory://{slide:x}", "load": True, "load_address": slide, "loaded_sections": [], **memory}

    def tell_the_host(self, **flags):
        self.pending = (self.pending or {}) | flags
        if self.host.running:
            self.host.interrupt()

    def libraries_changed(self, stop, gone, new):
        self.changes += gone + new
        self.tell_the_host(load_libraries=True)
        self.report(stop)

    def report(self, stop):
        if b"reason:breakpoint" in stop and self.host.running:
            self.tell_the_host(wait_for_gpu_process_to_stop=True, stop_id=self.stop_id + 1)
        super().report(stop)

    def host_is_stopping(self, reply):
        pending, self.pending = self.pending, None
        return (re.sub(rb"^T13", b"T02", reply), self.actions(**pending)) if pending else (reply, None)

    def answer(self, request):
        """A host that has something to tell stops again at once."""
        if self.pending and is_resume(request):
            return self.amend(request, b"T13thread:%s;" % re.search(rb"thread:(\w+)", self.latest)[1])
        return super().answer(request)

    def amend(self, request, reply):
        if reply[:1] == b"T":
            self.latest = reply
        return super().amend(request, reply)

    def device_answer(self, request):
        reply = super().device_answer(request)
        if request == b"qfThreadInfo" and not re.match(rb"m1\b", reply):
            return b"m1," + reply[1:]
        is_another = request.startswith(b"qThreadStopInfo") and b"thread:%s;" % request[15:] not in (
            self.last_stop or b""
        )
        return re.sub(rb"^T05(.*)reason:breakpoint;", rb"T00\1", reply) if is_another else reply
