"""Attaches to a running program, and to the devices that it has started.

Each such device listens on an abstract socket that is named for the program: see reference/src/attachable.rs.
"""

import os
import re
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

from . import commands, report
from .session import Session

CREDENTIALS = struct.Struct("iII")


def attach(session: Session, options: list[str]) -> None:
    """Stops the program, and selects a lane that has not finished, or else the host."""
    session.attach(options)
    program = session.host.GetProcess().GetProcessID()
    devices = [session.join(f"fd://{fd}", f"riscv{width}-unknown-unknown-elf") for fd, width in _devices_of(program)]
    for device in devices:
        # This is also the stop at which LLDB loads the modules.
        commands.refresh(device, "attached")
    busy = [device for device in devices if not commands.is_parked(device.GetProcess().GetSelectedThread())]
    if busy:
        news = f"Its host is target {session.debugger.GetIndexOfTarget(session.host)}."
    elif devices:
        news = "Its device is running no kernel."
    else:
        news = "It has no device to attach to, but one that it starts from now on will join."
    commands.say(session.debugger, f"Attached to process {program}. {news}\n")
    report.show(session, busy[:1] or [session.host])


def _devices_of(program: int) -> Iterator[tuple[int, str]]:
    """A connection to each of the program's devices, and its width."""
    listed = Path("/proc/net/unix").read_text(errors="replace")
    user = re.findall(r"^Uid:\s+\d+\s+(\d+)", Path(f"/proc/{program}/status").read_text(errors="replace"), re.MULTILINE)
    for name, width in sorted(
        set(re.findall(rf" @(lanewise-device/{program}/(32|64)/[0-9a-f]{{16}})$", listed, re.MULTILINE))
    ):
        with socket.socket(socket.AF_UNIX) as device:
            # Anyone can take such a name, and could then leave a connection waiting for ever.
            device.setblocking(False)
            if device.connect_ex("\0" + name) != 0:
                continue
            process, owner, _ = CREDENTIALS.unpack(
                device.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size)
            )
            # A process with no id here is in another container, whose programs are numbered apart.
            if process != 0 and str(owner) in user:
                device.setblocking(True)
                yield os.dup(device.fileno()), width
