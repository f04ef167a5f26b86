"""A plugin whose device executes. The simulator stands for the hardware and for the vendor's debug library."""

import os
import re
import socket
import subprocess

from plugin import Plugin
from wire import INTERRUPT, Link, framed, from_json, is_resume, to_json

# What lldb-server offers on a plugin's connection. It has no watchpoints, library list or reverse execution.
FEATURES = b"PacketSize=20000;QStartNoAckMode+;qEcho+;QThreadSuffixSupported+;qXfer:features:read+"
LACKED = rb"[Zz][1-4]|b[cs]$|qXfer:(?!features)|jMulti|MultiMemRead|X|qRcmd|vKill|jThreadsInfo|QListThreads"
LANES_OF_A_WAVE = 32
FIRST_LANE = 2


class Simulator:
    def __init__(self, on_stop):
        path = os.path.join(os.environ["TMPDIR"], f"simulator-{os.getpid()}")
        host = ["/bin/sh", "--lldb", path, "--", "-c", 'echo "$LANEWISE_DEVICE"; exec cat']
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen([os.environ["LANEWISE"], "run", *host], **pipes)
        self.process.stderr.readline()
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(path)
        # The program that lldb-server starts joins this device.
        os.environ["LANEWISE_DEVICE"] = self.process.stdout.readline().decode().strip()
        self.link, self.on_stop = Link(connection, self.hear), on_stop
        self.replies, self.running = [], False
        self.ask(b"QStartNoAckMode")
        self.link.send(b"+")
        for request in [b"qSupported", b"QThreadSuffixSupported"]:
            self.ask(request)

    def hear(self, _, payload):
        if payload is None or re.fullmatch(rb"O([0-9a-f]{2})+", payload) and self.running:
            return
        was_running, self.running = self.running, False
        self.on_stop(payload) if was_running else self.replies.append(payload)

    def ask(self, request):
        self.link.send(framed(request))
        while self.link.is_open and not self.replies:
            self.link.read()
        return self.replies.pop() if self.replies else b"E15"

    def resume(self, request):
        self.running = True
        self.link.send(framed(request))

    def halt(self):
        """Stops it, and hands that stop to `on_stop`."""
        if self.running:
            self.link.send(INTERRUPT)
        while self.running and self.link.is_open:
            self.link.read()


class Executing(Plugin):
    """A model overrides `device_answer`, `respell_stop`, `library` and `libraries_changed`."""

    # Each role's name, id, and whether it belongs to a thread.
    spaces, space_key = (), "space_id"
    awaits_ack = is_initialized = False

    def serve(self):
        self.client, self.acks, self.running, self.has_ended = None, True, False, False
        self.last_stop, self.stop_id, self.last_resume = None, 0, b"c"
        self.loaded, self.changes, self.breakpoints = {}, [], set()
        self.simulator = Simulator(self.simulator_stopped)
        self.roles = {it["name"]: it["space_id"] for it in from_json(self.simulator.ask(b"jAddressSpacesInfo"))}
        super().serve()

    def answer(self, request):
        """A driver waits for no debugger that has not asked for the plugins."""
        self.is_initialized |= request == self.prefix + b"Initialize"
        if is_resume(request) and not self.is_initialized and self.simulator.link.is_open:
            self.simulator.ask(b"D")
        return super().answer(request)

    def connect(self, connection):
        self.client = Link(connection, self.hear, self.let_go)

    def let_go(self):
        self.client.close()
        self.simulator.halt()
        self.simulator.ask(b"D")

    def hear(self, frame, payload):
        """Has lldb-server's faults: it carries out a packet that it has refused, and hangs up on all but `+` after a reply."""
        if frame == INTERRUPT and self.running:
            self.interrupt()
        elif frame == b"+":
            self.awaits_ack = False
        elif frame == b"-" or self.awaits_ack:
            self.client.send(b"+" if payload else b"")
            self.client.close()
        elif payload is not None:
            if self.acks:
                self.client.send(b"+" if frame.lower() == framed(payload).lower() else b"-")
            self.running |= is_resume(payload)
            reply = self.resume(payload) if is_resume(payload) else self.device_answer(payload)
            if reply is not None:
                self.awaits_ack = self.acks
                self.client.send(framed(reply))

    def interrupt(self):
        self.simulator.halt()

    def resume(self, request):
        self.last_resume = request
        self.host_has_ended() if self.has_ended else self.simulator.resume(request)

    def report(self, stop):
        self.running, self.stop_id = False, self.stop_id + 1
        self.last_stop = self.respell_stop(stop) + b"stop_id:%d;" % self.stop_id if stop[:1] == b"T" else stop
        self.client.send(framed(self.last_stop))

    def simulator_stopped(self, stop):
        if b"library:" not in stop:
            return self.report(stop) if self.running and self.client.is_open else None
        request = b"jAcceleratorPluginGetDynamicLoaderLibraryInfo:" + to_json({"plugin_name": "", "full": True})
        infos = from_json(self.simulator.ask(request))["library_infos"]
        now = {it["load_address"]: it["pathname"] for it in infos}
        gone = [self.loaded.pop(slide) | {"load": False} for slide in list(self.loaded) if slide not in now]
        new = {slide: self.library(path, slide) for slide, path in now.items() if slide not in self.loaded}
        self.loaded |= new
        self.libraries_changed(re.sub(rb"library:;|reason:dyld;", b"", stop), gone, list(new.values()))

    def host_has_ended(self):
        self.has_ended = True
        if self.running:
            self.report(b"W00")

    def respell_stop(self, stop):
        thread = int(re.search(rb"thread:(\w+)", stop)[1], 16)
        wave, lane = divmod(thread - FIRST_LANE, LANES_OF_A_WAVE)
        return stop + (b"lane:%d;simd:%d;" % (lane, wave) if thread >= FIRST_LANE else b"")

    def library_list(self, full):
        listed, self.changes = list(self.loaded.values()) if full else self.changes, []
        return listed

    def device_answer(self, request):
        name, _, body = request.partition(b":")
        if name == b"qSupported":
            return FEATURES
        if name == b"QStartNoAckMode":
            self.acks = False
            return b"OK"
        if name == b"jLLDBSettings":
            settings = {"dyld_plugin_name": "gdb-remote-gpu", "gpu_plugin_name": self.name}
            return to_json(settings | {"send_dyld_packet_to_gpu": True})
        if name == b"jAddressSpacesInfo":
            keys = ["name", self.space_key, "is_thread_specific"]
            return to_json([dict(zip(keys, it[1:], strict=True)) for it in self.spaces])
        if name == b"jGPUPluginGetDynamicLoaderLibraryInfo":
            try:
                arguments = from_json(body)
                if not isinstance(arguments["plugin_name"], str) or not isinstance(arguments["full"], bool):
                    return b"Eff"
                return to_json({"library_infos": self.library_list(arguments["full"])})
            except (KeyError, TypeError, ValueError):
                return b"Eff"
        if request == b"?" and self.last_stop:
            return self.last_stop
        if request[:1] == b"D":
            self.client.send(framed(b"OK"))
            return self.let_go()
        if request == b"k":
            self.client.send(framed(b"X09"))
            return self.let_go()
        if re.match(LACKED, request):
            return b""
        if re.match(rb"[Zz]0", request):
            (self.breakpoints.add if request[:1] == b"Z" else self.breakpoints.discard)(request[1:])
        if self.last_stop == b"W00":
            # The simulator's own last stop could be taken for the reply.
            return b"E15"
        reply = self.simulator.ask(re.sub(rb"(?<=address_space:)[0-9a-f]+", self.simulators_space, request))
        is_stop = reply[:1] == b"T" and re.match(rb"\?|qThreadStopInfo", request)
        return self.respell_stop(reply) if is_stop else reply

    def simulators_space(self, number):
        role = next((it[0] for it in self.spaces if it[2] == int(number[0], 16)), None)
        return b"%x" % self.roles.get(role, 0xFF)
