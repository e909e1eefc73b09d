"""P4 and P5: `classroom` with 15 clients for 240 s. Both are counted on a virtual clock, so load does not matter.

Targets: a median of 4 KB/s to each client and a peak of 12.5, where the main paper has 8 and 25; and a p99 drawing
error of 5 cm on a clean link, or 15 cm with 50 ms of delay and 5% loss.
"""

from digital_battle.game.session.launching import Launch

print(f"{'link':22} {'median KB/s':>12} {'peak KB/s':>10} {'host KB/s':>10} {'p99 cm':>7} {'trail ms':>9}")
for link in ("", "delay=50ms,loss=0.05"):
    session = Launch().run("classroom", 15, link)
    session.run()
    found = session.report()["metrics"]
    print(
        f"{link or 'clean':22} {found['client_kb_per_s_median']:12.2f} {found['client_kb_per_s_peak']:10.2f}",
        f"{found['host_kb_per_s']:10.1f} {100 * found['remote_error_p99_m']:7.1f}",
        f"{1000 * found['remote_trail_max_s']:9.0f}",
    )
