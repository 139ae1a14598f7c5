"""Drives headless Chromium through the DevTools protocol on a pipe, with real mouse and key events."""

import base64
import json
import os
import subprocess
import tempfile

FLAGS = [
    *("--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-pipe"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
# Chromium reads descriptor 3 and writes descriptor 4.
LAUNCH = 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'


class Browser:
    def __init__(self, width=1440, height=860):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = ["sh", "-c", LAUNCH, "sh", *FLAGS, f"--user-data-dir={self.profile.name}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.last_id, self.session = b"", 0, {}
        self.errors, self.requests, self.has_loaded = [], [], False
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def close(self):
        self.session = {}
        self.call("Browser.close")
        self.process.communicate()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.errors.append(message["params"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        self.has_loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        self.last_id += 1
        self.process.stdin.write(
            json.dumps({"id": self.last_id, "method": method, "params": params, **self.session}).encode()
        )
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "result" in message, message
        return message["result"]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self):
        """Waits until no script is loading, and then for the page to be drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        self.evaluate(
            "Promise.all((data.files ?? []).map(file => file.source)).then(() => new Promise(requestAnimationFrame))"
        )

    def open(self, path, fragment=""):
        for url in ("about:blank", path.as_uri() + fragment):
            self.has_loaded = False
            self.call("Page.navigate", url=url)
            while not self.has_loaded:
                self.receive()
        self.settle()

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.textContent)")

    def click(self, selector, text=""):
        """Clicks the first element of that selector that holds the text."""
        x, y = self.evaluate(f"""{{
            const nodes = [...document.querySelectorAll({json.dumps(selector)})];
            const node = nodes.find(node => node.textContent.includes({json.dumps(text)}));
            node.scrollIntoView({{block: 'nearest'}});
            const box = node.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.settle()

    def press(self, *keys):
        for key in keys:
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=27 * (key == "Escape"))
            self.settle()

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
