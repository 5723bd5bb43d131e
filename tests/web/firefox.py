"""Drive an ordinary Firefox by its own protocol, Marionette. Playwright needs a build of its own."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import takewhile

OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.normandy.enabled": False,
}


def eventually(look, seconds=120):
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return seen


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession", timeouts={"implicit": 120_000})

    def _receive(self):
        length = b"".join(takewhile(bytes.isdigit, iter(lambda: self._stream.read(1), b"")))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error
        return result.get("value")

    def on(self, xpath, command, **parameters):
        """Send a command about an element, once that is there."""
        [element] = self.send("FindElement", using="xpath", value=xpath).values()
        return self.send(command, id=element, **parameters)


@contextmanager
def firefox(program, profile, downloads):
    """It saves downloads in a folder, and looks up no host's name."""
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads), "marionette.port": 0}
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in (OFFLINE | saving).items())
    (profile / "user.js").write_text("".join(lines))
    with subprocess.Popen([program, "--headless", "--marionette", "--no-remote", "--profile", profile]) as process:
        try:
            port = eventually(lambda: "".join(file.read_text() for file in profile.glob("MarionetteActivePort")))
            with socket.create_connection(("127.0.0.1", int(port))) as connection, connection.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
