"""What the tests of the hub share."""

import random
import subprocess
import time
from pathlib import Path

from harness import BIN, TIMEOUT_SECONDS, TestCase, run
from mock_hub import MockHub

CLIENT = BIN.parent / "test/runtime/hub/HubClient"
MIB = 1 << 20


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class HubTestCase(TestCase):
    def setUp(self):
        super().setUp()
        self.hub = self.enterContext(MockHub(self.folder))

    def call(self, *command, status=0, **variables):
        return run(*command, status=status, cwd=self.folder, env=self.hub.environment(**variables))

    def client(self, *words, **variables):
        return self.call(CLIENT, *words, **variables)

    def fetch(self, *words, **variables):
        return Path(self.client(*words, **variables).stdout.strip())

    def refusal(self, *words, **variables):
        return self.client(*words, status=1, **variables).stderr

    def start(self, *command, **variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [str(word) for word in command]
        environment = self.hub.environment(**variables)
        process = subprocess.Popen(words, cwd=self.folder, env=environment, **pipes)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        """Its output, as bytes, and its errors, as text."""
        output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual(process.returncode, status, errors.decode())
        return output, errors.decode()

    def ranges(self, pattern="^/cdn/"):
        return [request.headers.get("range") for request in self.hub.find(pattern)]

    def downloads(self):
        """The path of each file that was asked for."""
        requests = [request for request in self.hub.find("/resolve/") if request.method == "GET"]
        return sorted(request.path.split("/resolve/")[1].split("/", 1)[1] for request in requests)
