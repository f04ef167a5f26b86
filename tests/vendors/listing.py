"""A bare stub in the fork's dialect that only lists one code object, inline and with an address for each section.

Usage: listing.py LIBRARY_JSON
"""

import json
import socket
import sys

sys.path.append(sys.path[0] + "/stand_ins")
from wire import Link, framed, run_loop, to_json

with open(sys.argv[1]) as file:
    library = json.load(file)
settings = {"dyld_plugin_name": "gdb-remote-gpu", "gpu_plugin_name": "", "send_dyld_packet_to_gpu": True}
REPLIES = {
    b"qSupported": b"PacketSize=1000;gpu-plugins+",
    b"?": b"T00thread:1;",
    b"jLLDBSettings": to_json(settings),
    b"jGPUPluginGetDynamicLoaderLibraryInfo": to_json({"library_infos": [library]}),
}


def answer(_, request):
    if request is not None:
        link.send(b"+" + framed(REPLIES.get(request.split(b":")[0], b"")))


link = Link(socket.socket(fileno=0), answer)
run_loop()
