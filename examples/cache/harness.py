"""The servers that the checks start on loopback, and clients for them."""

import asyncio
import collections
import contextlib
import pathlib
import re
import resource
import socket
import subprocess
import tempfile
import time

HERE = pathlib.Path(__file__).resolve().parent
PATIENCE = 60

# Stops every server, and removes their files.
cleanup = contextlib.ExitStack()

Response = collections.namedtuple("Response", "status source body")


def expect(condition, message):
    if not condition:
        raise AssertionError(message)


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        expect(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


def directory():
    return pathlib.Path(cleanup.enter_context(tempfile.TemporaryDirectory()))


def reserve_port():
    """A bound socket that does not listen keeps the port for a server that sets SO_REUSEADDR."""
    holder = cleanup.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


class Server:
    def start(self, words, ready):
        """Returns the match, once the server has written something that matches `ready`."""
        log = directory() / "log"
        with log.open("w") as output:
            self.process = subprocess.Popen([str(word) for word in words],
                                            stdout=output, stderr=output)
        cleanup.callback(self.process.wait)
        cleanup.callback(self.process.kill)

        def started():
            expect(self.process.poll() is None, f"{words[0]} ended:\n{log.read_text()}")
            return re.search(ready, log.read_text())
        return wait_until(started, words[0])

    def kill(self):
        self.process.kill()
        self.process.wait()


class Redis(Server):
    def __init__(self):
        self.port = reserve_port()
        self.restart()

    def restart(self):
        self.start(["redis-server", HERE / "redis.conf", "--port", self.port, "--dir", directory()],
                   "Ready to accept")

    def ask(self, *words):
        command = ["redis-cli", "-h", "127.0.0.1", "-p", self.port, *words]
        return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                              timeout=PATIENCE).stdout.decode("latin-1").strip()


class Cache(Server):
    program = None

    def __init__(self, redis, **flags):
        # A loaded machine must not pass for an outage, or for the death of a lock's holder.
        flags = {"redis_timeout": 1000 * PATIENCE, "lock_time": 1000 * PATIENCE, **flags}
        if redis:
            flags["redis"] = f"127.0.0.1:{redis.port}"
        words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        self.port = int(self.start([self.program, "--listen", "127.0.0.1:0", *words],
                                   r"listening on 127.0.0.1:(\d+)\n")[1])

    def get(self, item):
        return self.get_all([item], 1)[0]

    def get_all(self, items, connections=32):
        return fetch([(self, [f"/items/{item}" for item in items[i::connections]])
                      for i in range(connections)])

    def metrics(self):
        return fetch([(self, ["/metrics"])])[0].body.decode()

    def metric(self, name):
        return float(re.search(f"^{re.escape(name)} (.*)", self.metrics(), re.MULTILINE)[1])


def reads(*caches):
    return int(sum(cache.metric("cache_database_reads_total") for cache in caches))


async def converse(reader, writer, paths):
    responses = []
    for path in paths:
        writer.write(f"GET {path} HTTP/1.1\r\nHost: cache\r\n\r\n".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        body = await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))
        source = re.search(r"x-cache: (\w+)", head)
        responses.append(Response(int(head.split()[1]), source and source[1], body))
    writer.close()
    return responses


def fetch(plans):
    """Connects for each (cache, paths), and only then lets them all send."""
    async def run():
        ends = [await asyncio.open_connection("127.0.0.1", cache.port) for cache, _ in plans]
        return await asyncio.gather(*(converse(*end, plan[1]) for end, plan in zip(ends, plans)))

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    return [response for responses in asyncio.run(run()) for response in responses]
