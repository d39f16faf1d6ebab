"""Imports the large libraries once, then runs each client's command in a fork. Stops at the end of stdin."""

import atexit
import contextlib
import gc
import importlib
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading

# Never the product, whose edits must show in the next run.
_LIBRARIES = (
    "pulumi.dynamic",
    "pulumi_gcp.compute",
    "pulumi_gcp.container",
    "pulumi_gcp.dataproc",
    "google.cloud.compute_v1",
    "google.cloud.container_v1",
    "google.cloud.dataproc_v1",
)


class Exit:
    """Ends a fork after its threads and exit handlers, but before the slow teardown of every module."""

    code = 1

    def __call__(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        os._exit(self.code)


def serve(address: str) -> socket.socket | None:
    """Return a client's connection in a new process, or None in the server once it is to stop."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(64)
        # Clients queue up meanwhile.
        print("listening")
        gc.disable()
        for library in _LIBRARIES:
            # pulumi_gcp's modules load only when an attribute is asked for.
            hasattr(importlib.import_module(library), "anything")
        gc.freeze()
        gc.enable()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while 0 not in select.select([0, listener.fileno()], [], [])[0]:
            client, _ = listener.accept()
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return client
            client.close()
    return None


def fork_worker(client: socket.socket) -> None:
    """Return in a worker. This process reports its exit, or kills it if the client is killed first."""
    os.setsid()
    worker = os.fork()
    if worker == 0:
        client.close()
        return

    def die_with_client() -> None:
        with contextlib.suppress(OSError):
            client.recv(1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=die_with_client, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    with contextlib.suppress(OSError):
        client.sendall(bytes([code if code >= 0 else 128 - code]))
    os.killpg(0, signal.SIGKILL)


def adopt(client: socket.socket) -> list[str]:
    """Take over the client's streams, environment and directory, and return its arguments."""
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    with client.makefile("rb") as request:
        args, env, directory = marshal.load(request)
    for target, stream in enumerate(streams):
        os.dup2(stream, target)
        os.close(stream)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(directory)
    tempfile.tempdir = None
    importlib.invalidate_caches()
    return args


def run(args: list[str]) -> None:
    """Do what `python [-u] SCRIPT` or `python [-u] -m MODULE` would."""
    args = args[1:] if args[0] == "-u" else args
    if args[0] == "-m":
        sys.argv, sys.path[0] = args[1:], os.getcwd()
        runpy.run_module(args[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = args, os.path.dirname(args[0])
        runpy.run_path(args[0], run_name="__main__")


def main() -> None:
    # Registered first, so it runs last.
    atexit.register(exit_ := Exit())
    client = serve(sys.argv[1])
    if client:
        args = adopt(client)
        fork_worker(client)
        try:
            run(args)
        except SystemExit as request:
            exit_.code = request.code if isinstance(request.code, int) else int(request.code is not None)
            raise
    exit_.code = 0


if __name__ == "__main__":
    main()
