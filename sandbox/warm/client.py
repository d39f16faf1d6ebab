"""Hands this process's arguments, environment and streams to the server, and exits as the fork does."""

import marshal
import os
import signal
import socket
import sys


def main() -> int:
    address, *args = sys.argv[1:]
    # Newer engines end a program or plugin with SIGINT. The server then ends the fork.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"\0"], [0, 1, 2])
        server.sendall(marshal.dumps((args, dict(os.environ), os.getcwd())))
        status = server.recv(1)
    return status[0] if status else 1


if __name__ == "__main__":
    sys.exit(main())
