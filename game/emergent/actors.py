"""The actors through which emergent frames travel, and by which everyone sees joints."""

from ...net import Actor, Condition, Float, Int, Replicated, Text, Vector, client, server
from .messages import Frame, Report, Tick


class Channel(Actor):
    """Joins the host's arbiter to one machine's participant. It is spawned with that machine's first frame."""

    only_relevant_to_owner = True
    missed: tuple[int, tuple[Frame, ...]] | None = None  # what came before this machine's match began

    @client(reliable=True)
    def emergent_frame(self, tick: Tick, frames: tuple[Frame, ...]) -> None:
        """From this tick on, these are all the frames that the machine takes part in."""
        self.take(tick, frames)

    def take(self, tick: int, frames: tuple[Frame, ...]) -> None:
        if match := self.world.game_instance:
            match.participant.expect(self, tick, frames)
        else:
            self.missed = (tick, frames)

    @server(reliable=False)
    def report(self, report: Report) -> None:
        if match := self.world.game_instance:
            match.arbiter.forward(self.owner, report)

    @client(reliable=False)
    def relay(self, report: Report) -> None:
        if match := self.world.game_instance:
            match.participant.hear(report)


class Tie(Actor):
    """A joint between two avatars, as those outside its frame see it."""

    first = Replicated(Int(0, 2**62), condition=Condition.INITIAL_ONLY)
    second = Replicated(Int(0, 2**62), condition=Condition.INITIAL_ONLY)
    kind = Replicated(Text(16), condition=Condition.INITIAL_ONLY)
    anchors = Replicated(Vector(0.001, size=6), condition=Condition.INITIAL_ONLY)
    length = Replicated(Float(0.02, smooth=False))
