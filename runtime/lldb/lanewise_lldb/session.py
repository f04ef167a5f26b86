"""The targets that make up the program."""

import json
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import lldb

from . import commands
from .breakpoints import Mirror
from .plugins import HookStop, Plugins, connect
from .sources import Build


def is_live(target: lldb.SBTarget) -> bool:
    """Whether a target that is not running could be resumed."""
    return bool(target.GetProcess().GetState() == lldb.eStateStopped)


def is_simulator(device: lldb.SBTarget) -> bool:
    """Whether a live device is the simulated GPU, and not another plugin's."""
    return bool(
        device.GetProcess().GetSelectedThread().GetFrameAtIndex(0).FindRegister(commands.LANE_REGISTER).IsValid()
    )


class Session:
    """The target that the user opened, and the devices that have joined it since it was launched."""

    def __init__(self, debugger: lldb.SBDebugger) -> None:
        self.debugger = debugger
        # With no host program, this target holds the code object and the breakpoints, and never runs.
        self.host = lldb.SBTarget()
        self.devices: list[lldb.SBTarget] = []
        # Device commands that outlast a run, such as a break on launch.
        self.settings: list[str] = []
        self._mirror = Mirror()
        self._build = Build()
        # Set while this script runs one of the commands that it overrides.
        self.busy = False
        self._stub_command = [bytes(word) for word in json.loads(os.environ.pop("LANEWISE_STUB", "[]"))]
        self._stub: subprocess.Popen[bytes] | None = None
        self._plugins: Plugins | None = None

    def owns(self, target: lldb.SBTarget) -> bool:
        return bool(target == self.host) or target in self.devices

    def live_targets(self) -> list[lldb.SBTarget]:
        return [target for target in [self.host, *self.devices] if is_live(target)]

    def wants_device(self, target: lldb.SBTarget) -> bool:
        """Whether launching this target can start a device. Any other is left to LLDB."""
        has_runtime = target.FindSymbols("lw_debugger_hook").GetSize() > 0
        return self.owns(target) or has_runtime or bool(self._stub_command) or "LANEWISE_PLUGINS" in os.environ

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """Makes resumes block and print nothing, and lets overridden commands through."""
        was_async, was_busy = self.debugger.GetAsync(), self.busy
        self.debugger.SetAsync(False)
        self.busy = True
        try:
            yield
        finally:
            self.busy = was_busy
            self.debugger.SetAsync(was_async)

    def launch(self, options: list[str]) -> None:
        """Starts the program afresh, and leaves it stopped before its first instruction."""
        selected = self.debugger.GetSelectedTarget()
        if not self.owns(selected):
            self.host = selected
        self._build.renew(self.host)
        if self._plugins:
            self._plugins.close()
        self.share_breakpoints()
        self.debugger.SetSelectedTarget(self.host)
        if self._stub_command:
            self.drop_devices()
            self._start_stub(self._stub_command)
            return
        # This server stops the program at its entry unasked. One that LLDB starts for another program must not.
        os.environ.update(LANEWISE_SCRIPTED_PLUGINS="true", LANEWISE_DIALECT="upstream")
        try:
            output = commands.run(self.host, ["process", "launch", *options])
        finally:
            del os.environ["LANEWISE_SCRIPTED_PLUGINS"]
        commands.say(self.debugger, "".join(line for line in output.splitlines(True) if " launched: " in line))
        self.drop_devices()
        self._plugins = Plugins(self.host, self._adopt)

    def drop_devices(self) -> None:
        """Ends every device and forgets its target."""
        for device in self.devices:
            # LLDB would announce the exit from another thread, and crash there if the target had gone meanwhile.
            device.GetProcess().GetBroadcaster().RemoveListener(self.debugger.GetListener())
            if is_live(device):
                device.GetProcess().Kill()
            self._mirror.forget(device)
            self.debugger.DeleteTarget(device)
        self.devices.clear()
        if self._stub:
            self._stub.kill()
            self._stub.wait()
        self.debugger.SetSelectedTarget(self.host)

    def handle_plugin_stop(self) -> HookStop:
        """Deals with a host that may have stopped for a plugin's sake."""
        return self._plugins.handle_stop() if self._plugins and is_live(self.host) else HookStop.NONE

    def share_breakpoints(self) -> None:
        self._mirror.update([self.host, *self.devices])

    def _start_stub(self, command: list[bytes]) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._stub = subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True)
        self._adopt(connect(self.debugger, f"fd://{ours.detach()}", ""))

    def _adopt(self, device: lldb.SBTarget) -> None:
        self.devices.append(device)
        self.share_breakpoints()
        for setting in self.settings if is_simulator(device) else []:
            try:
                commands.monitor(device, setting)
            except commands.CommandError as error:
                commands.say(self.debugger, f"warning: gpu {setting}: {error}\n")
