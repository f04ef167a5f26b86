"""NVIDIA's plugin. Its true gaps: it ignores steps, interrupts and kills, cannot write memory, reports no
unloads, and its full library list does not clear the pending changes."""

import base64
import os
import re

from device import Executing
from elf import sections
from wire import framed, to_json


class Model(Executing):
    name = "nvgpu"
    spaces = (("global", "global", 5, False), ("private", "local", 6, True), ("shared", "shared", 8, True))
    everything, is_listening = (), False

    def actions(self, breakpoints=(), **more):
        return {key: it for key, it in super().actions(breakpoints, **more).items() if key != "symbol_names"}

    def initialize(self):
        names = ["libdriver.so", "libdriver.so.1"]
        return self.actions([self.hook(1 + at, "driver_initialized", it) for at, it in enumerate(names)], identifier=0)

    def hit(self, request):
        if not (request["breakpoint"].get("name_info") or {}).get("shlib"):
            os.abort()
        actions = self.actions()
        if not self.is_listening:
            self.is_listening = True
            keys = {"triple": "nvptx-nvidia-cuda", "should_step_over_breakpoints_on_resume": False}
            actions["connect_info"] = self.listen(self.connect, **keys, copy_cpu_breakpoints_during_attaching=True)
        return {"disable_bp": True, "auto_resume_native": True, "actions": actions}

    def library(self, path, slide):
        with open(path, "rb") as file:
            image = file.read()
        return {
            "pathname": f"cuda_elf_{slide}.cubin",
            "load": True,
            "loaded_sections": [{"names": [name], "load_address": at + slide} for name, at in sections(image)],
            "elf_image_base64": base64.b64encode(image).decode(),
        }

    def libraries_changed(self, stop, gone, new):
        self.everything, self.changes = [*self.everything, *new], self.changes + new
        self.report(stop + b"reason:dyld;") if new else self.simulator.resume(b"c")

    def library_list(self, full):
        return list(self.everything) if full else super().library_list(full)

    def interrupt(self):
        pass

    def resume(self, request):
        """Every resume is a continue, and takes the lanes off the breakpoint that they stand on."""
        pc = re.search(rb";20:(\w+)", self.last_stop or b"")
        place = pc and b"0,%x,4" % int.from_bytes(bytes.fromhex(pc[1].decode()), "little")
        if place in self.breakpoints and b"reason:breakpoint" in self.last_stop:
            thread = re.search(rb"thread:(\w+)", self.last_stop)[1]
            for each in [b"z" + place, b"vCont;s:" + thread, b"Z" + place]:
                self.simulator.ask(each)
        super().resume(b"c")

    def report(self, stop):
        if b"reason:breakpoint" in stop:
            self.client.send(framed(b"JSON-async:" + to_json({"type": "nvgpu-monitor", "message": "suspended"})))
        super().report(stop)

    def respell_stop(self, stop):
        return re.sub(rb"^T05(?=.*reason:breakpoint)", b"T00", super().respell_stop(stop))

    def device_answer(self, request):
        if request[:1] in (b"M", b"k"):
            return b"E09" if request[:1] == b"M" else None
        reply = super().device_answer(request)
        return b"OK" if re.match(rb"[Zz]0", request) else reply
