"""A headless Chromium that has no network, for the report's tests and its benchmark."""

import json

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

ARGUMENTS = (
    "--headless --no-sandbox --disable-dev-shm-usage --window-size=1240,1000 --enable-unsafe-swiftshader "
    "--disable-background-networking --disable-component-update"
)


class Browser(webdriver.Chrome):
    def __init__(self, chromedriver):
        options = webdriver.ChromeOptions()
        # No name resolves, so neither a faulty page nor Chromium's own services can reach anything.
        for argument in (*ARGUMENTS.split(), "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"):
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(options, webdriver.ChromeService(chromedriver))

    def open(self, path, scheme="light"):
        self.get("about:blank")
        self.requests(), self.errors()
        self.execute_cdp_cmd("Performance.enable", {})
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.get(path.resolve().as_uri())
        self.find("body[data-ready=true]")

    def find(self, selector):
        """Waits for it, and gives up at once on an error in the page."""

        def found(_):
            assert self.errors() == []
            return self.find_element(By.CSS_SELECTOR, selector)

        return WebDriverWait(self, 120, 0.05).until(found)

    def rows(self, selector):
        self.find("#drill[aria-busy=false]")
        script = "return [...document.querySelectorAll(arguments[0])].map(r => [...r.cells].map(c => c.textContent))"
        return self.execute_script(script, f"{selector} tbody tr")

    def choose(self, name):
        """Click the drill-down's row of this name, or the first. Gives the rows that it leads to."""
        index = [row[0] for row in self.rows("#drill")].index(name) if name else 0
        button = self.find(f"#drill tbody tr:nth-child({index + 1}) button")
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
        button.click()
        return self.rows("#drill")

    def errors(self):
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]

    def requests(self):
        events = (json.loads(entry["message"])["message"] for entry in self.get_log("performance"))
        urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
        return [url for url in urls if not url.startswith("data:")]

    def cpu_seconds(self):
        metrics = self.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")
