"""Drives Firefox by its own protocol, Marionette. Playwright needs a patched build."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager


def until(find):
    for _ in range(1200):
        if found := find():
            return found
        time.sleep(0.05)
    raise TimeoutError("Firefox never got there.")


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self._receive()  # its greeting
        self.send("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **arguments):
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result and result.get("value")

    def _find(self, selector):
        (element,) = self.send("FindElement", using="css selector", value=selector).values()
        return element

    def click(self, selector):
        self.send("ElementClick", id=self._find(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self._find(selector), text=text)

    def text(self, selector):
        return self.send("GetElementText", id=self._find(selector))


@contextmanager
def running(program, profile, downloads):
    settings = {
        "marionette.port": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in settings.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            chosen = profile / "MarionetteActivePort"
            port = int(until(lambda: chosen.exists() and chosen.read_text()))
            with socket.create_connection(("127.0.0.1", port), 60) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
