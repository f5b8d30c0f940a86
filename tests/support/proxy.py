"""A proxy on loopback that records a plain-text conversation, and can cut, stall or change it."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Proxy:
    def __init__(self, upstream_port):
        self.upstream_port = upstream_port
        self.port = None
        self.sent = []  # the client's lines
        self.received_bytes = 0
        self.connections = 0
        self.rewrite = lambda line: line  # each of the server's lines
        self.answer = lambda line: None  # what to tell the client in the server's place, if anything
        self.has_cut = False
        self._cut = None
        self._stalled = 0

    def cut(self, step, *, after, counting_from=b""):
        """Drop the connection at the client's line number `step`: before the server acts on it, or after."""
        self._cut, self.has_cut = (step, after, counting_from), False

    def _is_cut_due(self, line):
        if not self._cut or self._cut[2] not in line:
            return False
        self._cut = (self._cut[0] - 1, self._cut[1], b"")
        return self._cut[0] < 0

    def stall(self):
        """The connections now open go silent for good, as when a router forgets them."""
        self._stalled = self.connections

    def count(self, word):
        return sum(word in line for line in self.sent)

    def relay(self, client):
        self.connections += 1
        number = self.connections
        doomed = threading.Event()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.upstream_port)) as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(target=self._relay_answers, args=(server, client, number, doomed), daemon=True)
            answers.start()
            try:
                self._relay_commands(client, server, number, doomed)
            finally:
                _hang_up(server)

    def _relay_commands(self, client, server, number, doomed):
        for line in client.makefile("rb"):
            self.sent.append(line)
            if self._is_cut_due(line):
                after, self._cut, self.has_cut = self._cut[1], None, True
                if not after:
                    return
                doomed.set()
            if answer := self.answer(line):
                client.sendall(answer)
            elif number > self._stalled:
                server.sendall(line)

    def _relay_answers(self, server, client, number, doomed):
        with suppress(OSError):
            for line in server.makefile("rb"):
                if hasattr(socket, "TCP_QUICKACK"):  # or each of INN's answers waits for a delayed acknowledgement
                    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                if doomed.is_set() and self.sent[-1].split()[:1] == line.split()[:1]:  # the command is complete
                    break
                self.received_bytes += len(line)
                if number > self._stalled:
                    client.sendall(self.rewrite(line))
        _hang_up(client)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def serving(talk):
    """Call `talk` with each connection to the port that this yields."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda connection, *_: talk(connection)) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def proxy_to(port):
    proxy = Proxy(port)
    with serving(proxy.relay) as proxy.port:
        yield proxy
