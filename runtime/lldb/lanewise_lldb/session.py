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
        # The executable that the user opened.
        self._program: str | None = None
        self.is_core_file = False
        # For a script, what its interpreter takes before the user's arguments.
        self.interpreter_arguments: list[str] = []

    def owns(self, target: lldb.SBTarget) -> bool:
        return bool(target == self.host) or target in self.devices

    def live_targets(self) -> list[lldb.SBTarget]:
        return [target for target in [self.host, *self.devices] if is_live(target)]

    def wants_device(self, target: lldb.SBTarget) -> bool:
        """Whether launching this target can start a device, as any program on this machine can by a dlopen or an exec."""
        return self.owns(target) or bool(self._stub_command) or bool(target.GetPlatform().GetName() == "host")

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
        if self.is_core_file:
            raise commands.CommandError("a core file has no program to run")
        selected = self.debugger.GetSelectedTarget()
        if not self.owns(selected):
            self.host, self._program = selected, None
        if self._plugins:
            self._plugins.close()
        self._undo_exec()
        self._build.renew(self.host)
        self.share_breakpoints()
        self.debugger.SetSelectedTarget(self.host)
        if self._stub_command:
            self.drop_devices()
            self._start_stub(self._stub_command)
            return
        if "--" in options[:-1]:
            after = options.index("--") + 1
            options = [*options[:after], *self.interpreter_arguments, *options[after:]]
        self._start_host(["process", "launch", *options])

    def attach(self, options: list[str]) -> None:
        """Stops a running program. Its devices have yet to `join`."""
        if not self.owns(selected := self.debugger.GetSelectedTarget()) or not self.host:
            self.host, self._program = selected or self.debugger.CreateTarget(""), None
        if self._plugins:
            self._plugins.close()
        self._start_host(["process", "attach", *options])

    def join(self, url: str, triple: str) -> lldb.SBTarget:
        """Makes the stopped device at `url` a part of the program."""
        device = connect(self.debugger, url, triple)
        self._adopt(device)
        return device

    def _undo_exec(self) -> None:
        """After an exec, LLDB would start the new program with the old one's arguments.

        Only a new target can have another executable, so one takes over the breakpoints and the launch's settings.
        """
        old = self.host
        self._program = self._program or old.GetExecutable().fullpath
        if self._program == old.GetExecutable().fullpath:
            return
        if not (new := self.debugger.CreateTarget(self._program)):
            raise commands.CommandError(f"cannot open {self._program} again")
        launch = old.GetLaunchInfo()
        launch.SetExecutableFile(new.GetExecutable(), False)
        new.SetLaunchInfo(launch)
        # The old host ends as a device does.
        self.host, self.devices = new, [old, *self.devices]
        self.share_breakpoints()
        self.drop_devices()

    def _start_host(self, command: list[str]) -> None:
        # This server stops the program at its entry unasked. One that LLDB starts for another program must not.
        os.environ.update(LANEWISE_SCRIPTED_PLUGINS="true", LANEWISE_DIALECT="upstream")
        try:
            output = commands.run(self.host, command)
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
        self.join(f"fd://{ours.detach()}", "")

    def _adopt(self, device: lldb.SBTarget) -> None:
        self.devices.append(device)
        self.share_breakpoints()
        for setting in self.settings if is_simulator(device) else []:
            try:
                commands.monitor(device, setting)
            except commands.CommandError as error:
                commands.say(self.debugger, f"warning: gpu {setting}: {error}\n")
