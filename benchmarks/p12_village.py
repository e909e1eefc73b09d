"""P12: `run village`, the whole mission in one process, in CPU time. The main paper's runs in real time.

`python benchmarks/p12_village.py 20` plays 20 seeds a row in place of 3, which also shows how often it is won.
"""

import statistics
import sys
import time

from digital_battle import net
from digital_battle.game import simulation
from digital_battle.game.session.launching import Launch

ROWS = [(3, "", 50), (3, "loss=0.1,delay=100ms", None), (15, "", 10)]  # clients, link, target


def play(clients, link, seed):
    session = Launch(seed=seed).run("village", clients, link)
    began = time.process_time()
    session.run()
    return session.report(), time.process_time() - began


def main(seeds=3):
    net.warm_up()
    simulation.warm_up()
    print(f"{'clients':>7}  {'link':<22}{'won':>7}{'both loops':>12}{'mission s':>11}{'x real time':>13}{'target':>8}")
    for clients, link, target in ROWS:
        runs = [play(clients, link, seed) for seed in range(seeds)]
        won = [report["metrics"] for report, _ in runs if report["outcome"] == "won"]
        looped = sum(bool(metrics["strikes"] and metrics["resupplies"]) for metrics in won)
        seconds = [report["sim_seconds"] for report, _ in runs]
        speed = sum(seconds) / sum(cpu for _, cpu in runs)
        print(
            f"{clients:>7}  {link or 'perfect':<22}{f'{len(won)}/{seeds}':>7}{looped:>12}"
            f"{statistics.median(seconds):>11.0f}{speed:>13.1f}{target or '':>8}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
