"""Runs acceptance suites through deploy/envoy/envoy.yaml. Usage: acceptance-behind-envoy.py FOLDER [SUITE ...]"""

import contextlib
import runpy
import socket
import subprocess
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
FOLDER = Path(sys.argv[1]).resolve()
sys.path.insert(0, str(FOLDER))

import caller  # noqa: E402
import stage  # noqa: E402

# Envoy is sent plain HTTP, so there is no tunnel for these keys of a case to describe.
TUNNEL_KEYS = {"connect", "sni", "host", "inspected"}

# Where Envoy itself has a part in the outcome.
BY_ENVOY = {
    # It removes the headers that Connection names before it asks, so the call has no version.
    "Connection cannot strip what was judged": {"arrives": False, "status": 403},
    "an origin whose certificate is for another name": {"status": 503},
    # The configuration allows no upgrade.
    "an upgrade does not excuse a denied call": {"status": 403},
}


class WholeUrl(caller.Exchange):
    def connect(self) -> socket.socket:
        source = (caller.ADDRESSES[self.case.get("from", "research")], 0)
        return socket.create_connection(("127.0.0.1", self.gateway.envoy[self.scheme]), 10, source)

    def head(self) -> bytes:
        url = f"http://{self.host}:{self.port}{self.target}"
        return f"{self.method} {url} HTTP/1.1\r\n".encode() + super().head().partition(b"\r\n")[2]


@contextlib.contextmanager
def behind_envoy(suite: dict):
    flags = [*suite.get("flags", []), "--ext-proc-listen", "127.0.0.1:0"]
    with stage.running(suite["policy"], flags) as gateway:
        ext_proc = gateway.log.read_text().partition("ext_proc on 127.0.0.1:")[2].split()[0]
        gateway.envoy = dict(zip(("http", "https"), stage.free_ports(2)))
        config = (
            Path("deploy/envoy/envoy.yaml")
            .read_text()
            .replace("port_value: 10000", f"port_value: {gateway.envoy['http']}")
            .replace("port_value: 10443", f"port_value: {gateway.envoy['https']}")
            .replace("port_value: 9002", f"port_value: {ext_proc}")
            .replace("/etc/ssl/certs/ca-certificates.crt", str(gateway.origin.ca))
        )
        options = "--disable-hot-restart --concurrency 1 --log-level error".split()
        with subprocess.Popen([".peers/bin/envoy", *options, "--config-yaml", config]) as envoy:
            try:
                while not all(map(listens, gateway.envoy.values())):
                    assert envoy.poll() is None, "Envoy did not start"
                    time.sleep(0.05)
                yield gateway
            finally:
                envoy.kill()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main(names: list[str]) -> int:
    caller.Exchange = WholeUrl
    runner = runpy.run_path(str(FOLDER / "run"))
    passed = failed = skipped = 0
    for name in names:
        text = (FOLDER / "suites" / f"{name}.toml").read_text()
        with behind_envoy(runner["tomllib"].loads(text)) as gateway:
            for case in runner["tomllib"].loads(gateway.origin.with_ports(text))["case"]:
                if TUNNEL_KEYS & case.keys():
                    skipped += 1
                elif faults := list(runner["faults"](gateway, case | BY_ENVOY.get(case["name"], {}))):
                    print(f"FAIL {name}: {case['name']}: {'; '.join(faults)}")
                    failed += 1
                else:
                    passed += 1
    print(f"acceptance behind Envoy: {passed} passed, {failed} failed, {skipped} skipped as they are about tunnels")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[2:]))
