"""What the profiler costs on `classroom` with 15 clients: capture, file, report and page.

    python benchmarks/profiler.py [SECONDS] [FOLDER]

The same seeded session runs twice in one process, with and without capture. They take turns, a second each,
so that both meet the same load. The page is opened if Chromium and its driver are installed.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from digital_battle.game.session.launching import Launch

seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 240.0
scratch = tempfile.TemporaryDirectory()
folder = Path(sys.argv[2] if len(sys.argv) > 2 else scratch.name)
trace, page = folder / "classroom.json", folder / "classroom.html"

Launch(duration=1).run("classroom", 2).run()  # loads the kernels
sessions = [Launch(duration=seconds).run("classroom", 15) for _ in range(2)]
sessions[1].trace.start(trace)
cpu, order = [0.0, 0.0], list(enumerate(sessions))
while not all(session.node.finished for session in sessions):
    order.reverse()
    for index, session in order:
        began = time.process_time()
        session.driver.run(seconds=1)
        cpu[index] += time.process_time() - began
assert sessions[0].report()["state_hash"] == sessions[1].report()["state_hash"], "capture changed the session"

report = f"""
import sys, time
from digital_battle.game.cli import main
sys.argv[1:] = ["report", {str(trace)!r}, "-o", {str(page)!r}]
try:
    main()
finally:
    print(time.process_time())
"""
reported = float(subprocess.run([sys.executable, "-c", report], capture_output=True, check=True).stdout)

print(f"classroom, 15 clients, {seconds:g} s")
print(f"session CPU, capture off  {cpu[0]:8.2f} s")
print(f"session CPU, capture on   {cpu[1]:8.2f} s   {cpu[1] / cpu[0] - 1:+.1%} (target: under 5%)")
print(f"capture, per second       {1000 * (cpu[1] - cpu[0]) / seconds:8.2f} ms")
print(f"trace                     {trace.stat().st_size / 1e6:8.2f} MB  (target: under 20 at 240 s)")
print(f"report CPU, with start-up {reported:8.2f} s   (target: under 5 at 240 s)")
print(f"page                      {page.stat().st_size / 1e6:8.2f} MB")
if shutil.which("chromedriver"):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from browser import Browser

    with Browser(shutil.which("chromedriver")) as browser:
        time.sleep(4)  # Chromium goes on starting up after its driver has answered
        browser.open(page)
        opened = float(browser.find("body").get_attribute("data-opened")) / 1000
        busy = browser.cpu_seconds()
    print(f"page opens, wall          {opened:8.2f} s   (target: under 3 at 240 s)")
    print(f"every figure drawn, CPU   {busy:8.2f} s   (the page's process)")
