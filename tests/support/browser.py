"""Headless Chromium, driven over the WebDriver protocol."""

import base64
import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from urllib.request import Request, urlopen

import pytest


class Browser:
    def __init__(self, url):
        self._url = url

    def send(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(self._url + path, data, {"content-type": "application/json"}, method=method)) as response:
            return json.load(response)["value"]

    def open(self, page, *, scheme="light", width=1120):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._devtools("Emulation.setEmulatedMedia", features=features)
        self._devtools("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.send("/url", {"url": page.as_uri()})

    def evaluate(self, expression):
        return self.send("/execute/sync", {"script": f"return {expression}", "args": []})

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.innerText)")

    def type(self, selector, text):
        self.send(f"{self._element(selector)}/value", {"text": text})

    def click(self, selector):
        self.send(f"{self._element(selector)}/click", {})

    def complaints(self):
        """What the console says: errors, and anything that the page's policy refused."""
        return self.send("/se/log", {"type": "browser"})

    def screenshot(self, path):
        width, height = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
        picture = self._devtools("Page.captureScreenshot", captureBeyondViewport=True, clip=clip)
        path.write_bytes(base64.b64decode(picture["data"]))

    def _element(self, selector):
        (id,) = self.send("/element", {"using": "css selector", "value": selector}).values()
        return f"/element/{id}"

    def _devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", {"cmd": command, "params": parameters})


@contextmanager
def chromium():
    if not (shutil.which("chromedriver") and shutil.which("chromium")):
        pytest.skip("It needs chromium and chromedriver; .ci/setup/00-system.sh installs them.")
    flags = ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            port = next(found[1] for line in driver.stdout if (found := re.search(r"successfully on port (\d+)", line)))
            wanted = {"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}}
            url = f"http://127.0.0.1:{port}/session"
            session = Browser(url).send("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
            browser = Browser(f"{url}/{session}")
            try:
                yield browser
            finally:
                browser.send("", method="DELETE")
        finally:
            driver.terminate()
