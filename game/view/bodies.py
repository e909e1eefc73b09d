"""Draws every moving body with one instanced call for each kind and level of detail."""

import numpy as np
from panda3d.core import GeomEnums, NodePath, OmniBoundingVolume, Texture, TransparencyAttrib

from ..session.snapshot import Bodies
from .graphics import shader
from .mesh import Mesh
from .models import Model, model

#: A body is drawn in full within this many of its own radii.
DETAIL_RADII = 70


class Batch:
    """Copies of one mesh, as instance.glsl places them."""

    def __init__(self, mesh: Mesh, blur: Mesh | None, scene: NodePath, casters: NodePath) -> None:
        self._table = Texture("instances")
        self._capacity = 0
        self._nodes = [self._attach(scene, mesh, "body", "body"), self._attach(casters, mesh, "body_caster", "caster")]
        if blur:
            self._nodes.append(discs := self._attach(scene, blur, "blur", "blur"))
            discs.set_transparency(TransparencyAttrib.M_alpha)
            discs.set_depth_write(False)
            discs.set_two_sided(True)
            discs.set_bin("fixed", 1000)
        self._count = 0

    def draw(self, instances: np.ndarray) -> None:
        """Show one copy for each row of 16 floats."""
        if len(instances) > self._capacity:
            self._capacity = 2 * len(instances)
            self._table.setup_buffer_texture(
                4 * self._capacity, Texture.T_float, Texture.F_rgba32, GeomEnums.UH_dynamic
            )
        if len(instances):
            np.frombuffer(self._table.modify_ram_image(), np.float32)[: instances.size] = instances.ravel()  # type: ignore
        if len(instances) != self._count:
            self._count = len(instances)
            for node in self._nodes:
                node.set_instance_count(self._count)
                (node.show if self._count else node.hide)()

    def _attach(self, parent: NodePath, mesh: Mesh, vertex: str, fragment: str) -> NodePath:
        node = parent.attach_new_node(mesh.node("bodies"))
        node.set_shader(shader(vertex, fragment))
        node.set_shader_input("instances", self._table)
        node.node().set_bounds(OmniBoundingVolume())
        node.node().set_final(True)
        node.hide()
        return node


class Crowd:
    """All bodies, with the angles of their rotors, wheels and limbs kept from frame to frame."""

    def __init__(self, scene: NodePath, casters: NodePath) -> None:
        self._parents = scene, casters
        self._batches: dict[str, tuple[Model, Batch, Batch]] = {}
        self._ids = np.zeros(0, int)
        self._kinds: tuple[str, ...] = ()
        self._rows: dict[str, np.ndarray] = {}
        self._phases = np.zeros((0, 4))

    def draw(self, bodies: Bodies, colours: np.ndarray, eye: np.ndarray, elapsed: float, hidden: int | None) -> None:
        """Pose the bodies `elapsed` seconds after the last call, leaving out the row `hidden`."""
        if bodies.kinds != self._kinds or not np.array_equal(bodies.ids, self._ids):
            self._regroup(bodies)
        instances = np.empty((len(bodies.ids), 16), np.float32)
        instances[:, :3], instances[:, 3] = bodies.position, bodies.actuators.max(axis=1)
        instances[:, 4:8], instances[:, 8:12] = bodies.rotation, colours
        ranges = np.linalg.norm(bodies.position - eye, axis=1)
        for kind, (look, fine, coarse) in self._batches.items():
            rows = self._rows[kind]
            phases, instances[rows, 12:] = look.animate(
                self._phases[rows], bodies.actuators[rows], bodies.velocity[rows], elapsed
            )
            self._phases[rows] = phases % (2 * np.pi)
            rows = rows[rows != hidden] if hidden is not None else rows
            near = ranges[rows] < DETAIL_RADII * look.radius
            fine.draw(instances[rows[near]])
            coarse.draw(instances[rows[~near]])

    def _regroup(self, bodies: Bodies) -> None:
        phases = np.outer(bodies.ids, (0.7, 1.9, 3.1, 4.3)) % (2 * np.pi)  # So that no two move in step.
        _, now, before = np.intersect1d(bodies.ids, self._ids, return_indices=True)
        phases[now] = self._phases[before]
        self._ids, self._kinds, self._phases = bodies.ids, bodies.kinds, phases
        for kind in set(bodies.kinds) - self._batches.keys():
            look = model(kind)
            self._batches[kind] = (
                look,
                Batch(look.fine, look.blur, *self._parents),
                Batch(look.coarse, None, *self._parents),
            )
        kinds = np.array(bodies.kinds, str)
        self._rows = {kind: np.flatnonzero(kinds == kind) for kind in self._batches}
