"""A private X server, on which windows really open."""

import os
import subprocess
from contextlib import contextmanager


@contextmanager
def virtual_screen():
    """Yields the environment for a program that is to use the screen."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1700x950x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            number = int(server.stdout.readline())
            yield os.environ | {"DISPLAY": f":{number}", "MPLBACKEND": "tkagg"}
        finally:
            server.terminate()
