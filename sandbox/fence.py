"""An environment in which nothing finds a real credential, Google or a metadata server."""

from __future__ import annotations

import os
import socketserver
import tempfile
import threading
from pathlib import Path

PROJECT = "demo-project"
ACCESS_TOKEN = "sandbox-access-token"

# A list of what to keep, since no list of credential variables is complete.
_INHERITED = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TERM", "TZ", "USER", "LOGNAME", "LD_LIBRARY_PATH")


class Fence:
    """Runs a loopback server that refuses every request, and offers an environment that points at it.

    The provider asks Google who it is whatever its endpoints are. A dead network makes it retry for
    minutes, while a refusal is only logged.
    """

    env: dict[str, str]

    def __init__(self) -> None:
        self.refused: list[str] = []
        """The request line of everything that tried to get out."""

    def __enter__(self) -> Fence:
        refused = self.refused

        class Refuse(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                refused.append(self.rfile.readline().decode(errors="replace").strip())
                while self.rfile.readline().strip():
                    pass
                self.wfile.write(b"HTTP/1.1 403 Refused by the sandbox\r\nContent-Length: 0\r\n\r\n")

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refuse)
        self._server.daemon_threads = True
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        address = f"127.0.0.1:{self._server.server_address[1]}"
        # Not under the caller's directory: the provider's socket path must fit in about 100 bytes.
        self._scratch = tempfile.TemporaryDirectory(prefix="sandbox-", ignore_cleanup_errors=True)
        home = Path(self._scratch.name, "home")
        home.mkdir()

        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        # gcloud's default credentials are found through HOME.
        self.env |= {"HOME": str(home), "TMPDIR": self._scratch.name}
        # Metadata clients ignore proxies, and probe the link-local address unless given another.
        self.env |= dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"), address)
        self.env["NO_GCE_CHECK"] = "true"
        for name in ("http_proxy", "https_proxy"):
            self.env[name] = self.env[name.upper()] = f"http://{address}"
        self.env["no_proxy"] = self.env["NO_PROXY"] = "127.0.0.1,localhost"
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._scratch.cleanup()
