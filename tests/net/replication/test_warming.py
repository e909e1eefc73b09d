from numba.core.dispatcher import Dispatcher
from replication_rig import Drone, Rig

from digital_battle.net.replication import Actor, arbitration, codec, interpolation, relevancy, schedule, state, warm_up


def test_play_needs_no_kernel_that_warming_up_has_not_compiled():
    modules = (arbitration, codec, interpolation, relevancy, schedule, state)
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    warm_up()
    assert {len(kernel.signatures) for kernel in kernels} == {1}
    rig = Rig(Drone, Actor, loss=0.2, delay=1)
    rig.budget = 20
    rig.host.set_viewpoint(2, (0, 0, 0))
    for tick in range(60):
        rig.host.spawn(Actor)
        drone = rig.host.spawn(Drone, owner=tick % 3)
        rig.step(before=lambda time: rig.host.table(Drone)["position"].fill(time))
        rig.host.set_owner(drone, (tick + 1) % 3)
        for world in (rig.host, *rig.clients.values()):
            for cls in (Drone, Actor):
                assert len(world.smooth(cls, tick)) == len(world.sample(cls, 0)) == len(world.hot(cls))
    assert {len(kernel.signatures) for kernel in kernels} == {1}
