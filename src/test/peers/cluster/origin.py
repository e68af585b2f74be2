"""Prints what arrives by HTTP on 80, HTTPS on 443, and UDP on 443 and 7000. Usage: origin.py CHAIN_AND_KEY"""

import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def note(line):
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        note(f"received {self.path} {body}")
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    address_family = socket.AF_INET6
    request_queue_size = 256


def listen(address, port):
    udp = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
    udp.bind((address, port))
    while True:
        data = udp.recv(2048)
        note(f"datagram {port} {data!r}")


tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(sys.argv[1])
plain, secure = Server(("::", 80), Handler), Server(("::", 443), Handler)
secure.socket = tls.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
for server in plain, secure:
    threading.Thread(target=server.serve_forever).start()
for address in "10.200.0.2", "10.200.0.3", "fd00:200::2":
    for port in 443, 7000:
        threading.Thread(target=listen, args=(address, port)).start()
note("listening")
