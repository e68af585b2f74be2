"""The tool list as a mitmproxy addon."""

import json
import socket

from mitmproxy import http

ALLOWED = {"read_file", "search_docs"}

# mitmproxy has no --resolve, so every name is made loopback here.
resolve = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **named: resolve("127.0.0.1", *rest, **named)


def request(flow):
    message = json.loads(flow.request.content)
    if message.get("method") == "tools/call" and message["params"]["name"] not in ALLOWED:
        flow.response = http.Response.make(403, "tool not allowed")


def tls_clienthello(hello):
    hello.ignore_connection = hello.client_hello.sni == "relay.example.com"
