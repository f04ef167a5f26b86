"""A plugin for Lanewise. It speaks JSON with the server on standard I/O, so it prints nothing else there.

This file is the plugin. The others stand in for what a vendor has already: a device, its driver and its GDB stub.
"""

import json
import select
import socket
import sys
from typing import Any

from device import Device
from driver import Driver
from stub import Stub

# The host's runtime calls this function once, and then connects to the socket that this variable names.
HOOK, VARIABLE = "lw_debugger_hook", "lw_device_socket"


def send(kind: str, **fields: Any) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def receive() -> Any:
    line = sys.stdin.readline()
    if not line:
        sys.exit()  # The session is over.
    message = json.loads(line)
    if message["type"] == "error":
        fail(message["message"])
    return message


def fail(reason: str) -> None:
    send("error", message=reason)
    sys.exit(1)


def main() -> None:
    folder = receive()["folder"]
    send("hook", id=1, function=HOOK, symbols=[VARIABLE])
    send("ready", version=1)

    address = receive()["symbols"][VARIABLE]
    if address is None:
        fail(f"the host has no {VARIABLE}")
    send("read_memory", address=address, size=1)
    if receive()["data"] != "00":
        fail("another plugin serves this program. Set LANEWISE_NO_SIMULATOR=1")
    driver_path, stub_path = f"{folder}/driver", f"{folder}/stub"
    for_host, for_server = (socket.create_server(path, family=socket.AF_UNIX) for path in (driver_path, stub_path))
    send("write_memory", address=address, data=f"{driver_path}\0".encode().hex())
    receive()
    send("stub", socket=stub_path, triple="riscv32-unknown-unknown-elf")
    # The device starts stopped, so a host that ran on would only wait for it.
    send("done", disable_hook=True, stop_host=True)

    device = Device()
    driver, stub = Driver(device, for_host), Stub(device, for_server.accept()[0])
    while stub.is_open:
        sources: list[Any] = [sys.stdin, stub.connection, *(driver.sources() if stub.is_running else [])]
        is_busy = stub.is_running and not (device.is_idle() and driver.is_idle())
        ready = select.select(sources, [], [], 0 if is_busy else None)[0]
        if sys.stdin in ready:
            # The reply to `modules`. The device now stands still until the debugger has set its breakpoints.
            receive()
            driver.finish_load()
        if stub.connection in ready:
            stub.serve()
        if stub.is_running and driver.serve(ready):
            send("modules", modules=[{"path": it.path, "slide": it.slide} for it in device.modules.values()])
        stub.run()
    driver.close()
    sys.stdin.read()  # A plugin that exits before its input ends is taken to have crashed.


main()
