"""Drives headless Chromium through its debugging pipe, so it opens no port and needs no package."""

import base64
import json
import os
import select
import shutil
import subprocess

CHROMIUM = shutil.which("chromium")
PATIENCE = 120  # seconds for one answer

# Chromium reads commands from descriptor 3 and answers on 4.
LAUNCH = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-sandbox",  # which needs privileges that containers lack; it opens only our own pages
]
NEXT_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    """One tab. `browser("1 + 1")` evaluates JavaScript in it, and waits for a promise."""

    def __init__(self, folder):
        self.process = subprocess.Popen(
            ["sh", "-c", LAUNCH, "sh", CHROMIUM, *FLAGS, f"--user-data-dir={folder}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "HOME": str(folder)},
        )
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.process.stdout.close()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has exited"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def __call__(self, script):
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer["exceptionDetails"]
        return answer["result"].get("value")

    def settle(self):
        """Waits for drawing, and asserts that nothing has failed or been fetched."""
        self(NEXT_FRAMES)
        errors = [one for one in self.seen("Log.entryAdded") if one["entry"]["level"] == "error"]
        errors += self.seen("Runtime.exceptionThrown")
        assert not errors, errors
        assert len(self.seen("Network.requestWillBeSent")) == 1

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.settle()

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def texts(self, selector):
        return self(f"[...document.querySelectorAll({selector!r})].map(node => node.textContent)")

    def act(self, selector, action):
        """Runs JavaScript on the first match, which is `node`."""
        self(f"(node => {{ {action} }})(document.querySelector({selector!r}))")
        self.settle()

    def set(self, selector, assignment):
        """Changes a control as a user does, as in set("select", "selectedIndex = 1")."""
        events = "for (const type of ['input', 'change']) node.dispatchEvent(new Event(type))"
        self.act(selector, f"node.{assignment}; {events}")

    def wait_until(self, condition):
        self(f"""new Promise(function look(done) {{
            if ({condition}) done(); else requestAnimationFrame(() => look(done)); }})""")

    def pixels(self, selector, colour=None):
        """For each canvas, how many pixels are about that "rrggbb", or else anything but grey."""
        test = "a > 0 && Math.max(r, g, b) - Math.min(r, g, b) > 50"
        if colour:
            wanted = list(bytes.fromhex(colour))
            test = f"a > 127 && [r, g, b].every((c, k) => Math.abs(c - {wanted}[k]) < 16)"
        return self(f"""[...document.querySelectorAll({selector!r})].map(canvas => {{
            const {{width, height}} = canvas;
            const {{data}} = canvas.getContext("2d").getImageData(0, 0, width, height);
            const matches = (r, g, b, a) => {test};
            let count = 0;
            for (let i = 0; i < data.length; i += 4)
                count += matches(data[i], data[i + 1], data[i + 2], data[i + 3]);
            return count;
        }})""")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
