"""A TCP relay on loopback whose connections can be cut, delayed or left half open."""

import contextlib
import socket
import socketserver
import threading
import time
from dataclasses import dataclass


@dataclass(eq=False)
class _Link:
    ends: tuple[socket.socket, socket.socket]
    half_open: bool = False

    def close(self) -> None:
        for end in self.ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, target_port: int):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port = self.server_address[1]
        self.delay = 0.0
        """Seconds that each piece of data is held."""
        self.recorded: bytearray | None = None
        """Set it, to keep every byte that goes to the target."""
        self._target = ("127.0.0.1", target_port)
        self._links: set[_Link] = set()
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def cut(self) -> None:
        for link in list(self._links):
            link.close()

    def half_open(self) -> None:
        """The connections that are open now drop all data for good, and tell neither end."""
        for link in list(self._links):
            link.half_open = True

    def server_close(self) -> None:
        self.shutdown()
        self.cut()
        super().server_close()

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        with contextlib.suppress(OSError), socket.create_connection(self._target) as far:
            self._links.add(link := _Link((request, far)))
            back = threading.Thread(target=self._relay, args=(link, far, request), daemon=True)
            back.start()
            self._relay(link, request, far)
            back.join()
            self._links.remove(link)

    def _relay(self, link: _Link, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                if self.recorded is not None and sink is link.ends[1]:
                    self.recorded += data
                if self.delay:
                    time.sleep(self.delay)
                if not link.half_open:
                    sink.sendall(data)
        if not link.half_open:
            link.close()
