"""Tag, on net/ alone. Run `python examples/tag.py host`, then `python examples/tag.py join`. Arrow keys move."""

import sys
import threading

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data

from digital_battle import net


class Runner(net.Actor):
    position = net.Replicated(net.Vector(0.01), from_owner=True)
    it = net.Replicated(net.Bool())


class Tag(net.GameMode):
    safe_until = 0  # no tagging straight back

    def load(self, scenario):
        return net.Level([Runner])

    def player_joined(self, player):
        self.host.world.spawn(Runner, owner=player.id, position=(player.id % 4 * 4 - 6, 0, 0))

    player_rejoined = player_joined

    def tick(self, tick):
        for runner in self.host.world.actors(Runner):
            if runner.owner == net.HOST:  # its player has gone
                self.host.world.destroy(runner)
        runners = self.host.world.actors(Runner)
        it = next((runner for runner in runners if runner.it), None)
        near = [r for r in runners if it is None or (not r.it and np.linalg.norm(r.position - it.position) < 2)]
        if near and tick > self.safe_until:
            self.safe_until = tick + 60 if it else 0
            for runner in runners:
                runner.it = runner == near[0]


class Player(net.PlayerController):
    step, seen = np.zeros(3), ()  # the window's thread writes the first and reads the second

    def load(self, scenario, data):
        return net.Level([Runner])

    def tick(self, tick):
        runners = self.client.world.table(Runner)
        runners["position"][runners.owned] = np.clip(runners["position"][runners.owned] + self.step, -9, 9)
        positions = self.client.world.smooth(Runner, tick / self.client.rate)["position"]
        self.seen = list(zip(positions.tolist(), runners["it"].tolist(), runners.owned.tolist(), strict=True))


def draw(task):
    held = {key: base.mouseWatcherNode.is_button_down(f"arrow_{key}") for key in ("left", "right", "up", "down")}
    player.step = 0.2 * np.array([held["right"] - held["left"], held["up"] - held["down"], 0])
    base.render.find_all_matches("smiley*").detach()
    for position, it, mine in player.seen:
        ball = smiley.copy_to(base.render)
        ball.set_pos_hpr(tuple(position), (0, -45, 0))
        ball.set_color_scale((1, 0.2, 0.2, 1) if it else (0.2, 1, 0.2, 1) if mine else (1, 1, 1, 1))
    return sys.exit(client.error) if client.finished else task.cont


net.warm_up()
load_prc_file_data("", "audio-library-name null")
address = net.parse_address(sys.argv[2] if sys.argv[2:] else "localhost")
base, player, driver = ShowBase(), Player(), net.UdpDriver()
if sys.argv[1:2] != ["join"]:
    driver.listen(net.Host(Tag(), "tag"), port=address[1])
driver.connect(client := net.Client(player, address, ready=True))
threading.Thread(target=driver.run).start()
smiley, base.exitFunc = base.loader.load_model("models/smiley"), driver.stop
base.cam.set_pos_hpr((0, -32, 32), (0, -45, 0))
base.task_mgr.add(draw)
base.run()
