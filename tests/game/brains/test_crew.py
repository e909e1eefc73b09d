import numpy as np
import pytest

from digital_battle.game import Brain, Senses, Simulation
from digital_battle.game.brains.brain import Wait
from digital_battle.game.brains.crew import Crew, Pilot
from digital_battle.game.commands import Velocity


class Scripted(Brain):
    def __init__(self, decide, **settings):
        self.decide, self.times = decide, []
        vars(self).update(settings)

    def think(self, senses):
        self.times.append(senses.time)
        return self.decide(senses)


def crew_of(*brains, patient=False):
    sim = Simulation("flat", rate=240)
    drones = sim.spawn("quadcopter", [(0, 20 * index, 30) for index in range(len(brains))])
    crew = Crew(sim, patient)
    crew.pilots = [Pilot(brain, Senses(sim, drone), print) for brain, drone in zip(brains, drones, strict=True)]
    return crew, drones


def test_each_brain_thinks_at_its_own_rate():
    slow, fast = (Scripted(lambda senses: None, rate=rate) for rate in (10, 240))
    crew_of(slow, fast, patient=True)[0].advance(240)
    assert slow.times == pytest.approx(np.arange(10) / 10)
    assert fast.times == pytest.approx(np.arange(240) / 240)


@pytest.mark.parametrize(
    ("later", "cause"),
    [
        (lambda: None, "sent no command for 1 s"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: Velocity((np.nan, 0, 0)), "refused"),
        (lambda: "north", "not a command"),
    ],
)
def test_a_failing_brain_leaves_its_drone_hovering_and_the_others_flying(later, cause, caplog):
    failing = Scripted(lambda senses: Velocity((5, 0, 0)) if senses.time < 3 else later())
    crew, drones = crew_of(failing, Scripted(lambda senses: Velocity((5, 0, 0))), patient=True)
    crew.advance(10 * 240)
    assert drones.velocity == pytest.approx(np.array([(0, 0, 0), (5, 0, 0)]), abs=0.05)
    assert drones.position[0, 2] == pytest.approx(30, abs=0.2)
    assert [cause in record.getMessage() for record in caplog.records] == [True]


def test_time_waits_for_a_lockstep_brain_until_its_patience_runs_out():
    brain = Scripted(lambda senses: Velocity((5, 0, 0)) if senses.time < 0.05 else Wait(), rate=240, patience=1e9)
    crew, _ = crew_of(brain)
    for _ in range(50):
        crew.advance(24)
    assert crew.simulation.tick == 12
    brain.patience = 0
    crew.advance(24)
    assert crew.simulation.tick == 24
    assert "not answered" in crew.pilots[0].failure


def test_a_brain_that_cannot_start_leaves_its_drone_hovering(caplog):
    brain = Scripted(lambda senses: Velocity((5, 0, 0)), start=lambda senses: 1 / 0)
    crew, drones = crew_of(brain, patient=True)
    crew.advance(240)
    assert drones.position[0] == pytest.approx((0, 0, 30), abs=0.01)
    assert "could not start" in crew.pilots[0].failure and "ZeroDivisionError" in caplog.text
