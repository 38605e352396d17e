# SPDX-License-Identifier: MIT
"""An X server for each test that opens a window, so that none depends on what another left."""

import ctypes
import os
import subprocess
import tempfile

import pytest

# Without -noreset the server starts again when its last client leaves, and meanwhile refuses the
# next one. glmark2 would meet that between its runs.
SERVER = ["Xvfb", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
ATTEMPTS = 3


def answers(display):
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p

    connection = ctypes.c_void_p(xcb.xcb_connect(display.encode(), None))
    has_error = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not has_error


def start_server(log):
    """The server finds a free number itself. Its name is None if it takes no client."""
    reader, writer = os.pipe()
    server = subprocess.Popen([*SERVER, "-displayfd", str(writer)], pass_fds=[writer], stderr=log)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        number = pipe.readline().strip()
    return server, f":{number}" if number and answers(f":{number}") else None


@pytest.fixture
def display():
    with tempfile.TemporaryFile("w+") as log:
        for _ in range(ATTEMPTS):
            server, name = start_server(log)
            if name:
                yield name
            server.terminate()
            server.wait()
            if name:
                return

        log.seek(0)
        pytest.fail(f"Xvfb did not start:\n{log.read()}")


@pytest.fixture
def desktop(machine, display):
    machine.env["DISPLAY"] = display
    return machine
