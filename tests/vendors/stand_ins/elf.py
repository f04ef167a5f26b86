"""Just enough of a 32-bit code object to list its sections."""

import struct

ALLOCATED = 2


def sections(image):
    """The name and address of each section that is loaded."""
    (table,), (count, names) = struct.unpack_from("<I", image, 32), struct.unpack_from("<2H", image, 48)
    headers = [struct.unpack_from("<5I", image, table + 40 * index) for index in range(count)]
    for name, _, flags, address, _ in headers:
        if flags & ALLOCATED:
            yield image[headers[names][4] + name :].split(b"\0")[0].decode(), address
