"""P7: how far a load shared by two owners strays from a one-process run. The target is 2 cm RMS at 100 ms.

Plays `shared-load` with three clients and 5% loss, at several delays, by replay and by kinematic proxies. Then
times replay for an island of five bodies, whose target is a quarter of a core. `--plot FILE` needs the
`benchmarks` extra.
"""

import argparse
import time

from digital_battle.game.emergent.exchange import Exchange
from digital_battle.game.session.launching import Launch

DELAYS = (0, 50, 100, 200, 300, 600)  # ms from owner to owner, which is twice each link's


def play(delay, *changes, clients=3, duration=90):
    session = Launch(duration=duration, changes=list(changes)).run(
        "shared-load", clients, f"delay={delay / 2}ms,loss=0.05"
    )
    session.run()
    return session.report()


def replay_cost():
    """The busiest owner's share of a core while four drones carry the crate: replaying, and all else that frames do."""
    seconds, ticks, step = {}, {}, Exchange.step

    def timed(exchange):
        began = time.process_time()
        reports = list(step(exchange))
        if len(exchange.island.bodies) == 5:
            seconds[exchange] = seconds.get(exchange, 0.0) + time.process_time() - began
            ticks[exchange] = ticks.get(exchange, 0) + 1
        return reports

    Exchange.step = timed
    try:
        play(100, "roles.drone.seats=4", "roles.drone.at_least=4", clients=5, duration=20)
    finally:
        Exchange.step = step
    return max(seconds[exchange] / (ticks[exchange] / 30) for exchange in seconds if ticks[exchange] > 150)


def plot(errors, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for label, centimetres in errors.items():
        axes.semilogy(DELAYS, centimetres, "o-", label=label)
    axes.axhline(2, color="grey", linestyle=":", label="Target at 100 ms")
    axes.set(xlabel="Delay from owner to owner (ms), with 5% loss on each link", ylabel="Load's error (cm RMS)")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE")
    arguments = parser.parse_args()
    errors = {"Emergent frames": [], "Kinematic proxies": []}
    print(f"{'delay ms':>8} {'RMS cm':>8} {'max cm':>8} {'outcome':>8} {'proxy RMS cm':>13} {'proxy outcome':>14}")
    for delay in DELAYS:
        ours, proxy = play(delay), play(delay, "method=proxy")
        for curve, report in zip(errors.values(), (ours, proxy), strict=True):
            curve.append(100 * report["metrics"]["load_error_rms_m"])
        rms, proxy_rms = (curve[-1] for curve in errors.values())
        most = 100 * ours["metrics"]["load_error_max_m"]
        print(
            f"{delay:>8} {rms:>8.2f} {most:>8.2f} {ours['outcome']:>8} {proxy_rms:>13.1f} {proxy['outcome']:>14}",
            flush=True,
        )
    print(f"Replay of five bodies at 100 ms: {replay_cost():.1%} of a core")
    if arguments.plot:
        plot(errors, arguments.plot)
