import math
import subprocess
import sys

import msgspec
import numpy as np
import pytest

from digital_battle.game.world import Material, build_map, load_map
from digital_battle.game.world.boxes import corners, gaps
from digital_battle.game.world.exact import steps_round
from digital_battle.game.world.generation import generate


@pytest.fixture(scope="module", params=[None, 1, 2])
def village(request):
    """The built-in village, and the same file with other seeds."""
    world = load_map("desert-village")
    if request.param is None:
        return world
    return generate("reseeded", msgspec.structs.replace(world.layout, seed=request.param))


def blocked(world, start, end):
    start, end = np.asarray(start, float), np.asarray(end, float)
    return world.cast_rays(start, end - start) < np.linalg.norm(end - start, axis=-1)


def on_ground(world, xy, height):
    return np.column_stack([xy, world.height_at(xy) + height])


def test_flat_is_level_at_zero_and_bare():
    flat = load_map("flat")
    assert not flat.heights.any() and not len(flat.boxes) and flat.corner[0] <= -500
    assert flat.top_at([[(1, 2), (900, -900)]]).tolist() == [[0, 0]]


def test_a_map_is_shared_and_read_only():
    world = load_map("desert-village")
    assert load_map("desert-village") is world
    for array in (world.heights, world.boxes["centre"], world.circuits[0], world.landmarks["start"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_another_process_with_another_maths_library_gets_the_same_digest():
    """Its trigonometry is four units in the last place out, and the other inexact functions are not there at all."""
    script = (
        "import math, numpy\n"
        "from digital_battle.game.world import load_map\n"
        "for name in ('sin', 'cos', 'atan2', 'hypot', 'dist', 'exp', 'pow'):\n"
        "    setattr(math, name, lambda *x, exact=getattr(math, name): exact(*x) * (1 + 2**-50))\n"
        "for name in ('sin', 'cos'):\n"
        "    setattr(numpy, name, lambda x, exact=getattr(numpy, name): exact(x) * (1 + 2**-50))\n"
        "numpy.arctan2 = numpy.hypot = numpy.exp = numpy.interp = numpy.dot = numpy.convolve = None\n"
        "print(load_map('desert-village').digest)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.strip() == load_map("desert-village").digest, run.stderr


def test_no_heading_has_a_sine_or_cosine_near_a_rounding_boundary():
    headings = np.arange(-6400, 6401) / 1000
    digits = np.concatenate([np.sin(headings), np.cos(headings)]) * 1e7
    assert np.abs(digits % 1 - 0.5).min() / 1e7 > 100 * math.ulp(1.0)


def test_the_digest_follows_the_content_and_not_the_name():
    block = {"at": (60, 0), "size": (1, 1, 1)}
    digest = build_map({"blocks": [block]}, "a").digest
    assert build_map({"blocks": [block]}, "b").digest == digest
    changes = ({"blocks": [block | {"at": (60.001, 0)}]}, {"origin": {"altitude": 1}}, {"start": {"heading": 5}})
    assert digest not in [build_map({"blocks": [block]} | change, "a").digest for change in changes]


def test_mountains_stand_on_three_sides_of_a_square_kilometre(village):
    heights, middle = village.heights, slice(96, 160)
    assert village.cell * (len(heights) - 1) == 1024
    assert min(heights[middle, :64].max(), heights[middle, -64:].max(), heights[-64:, middle].max()) > 60
    assert heights[:64, middle].max() < 25


def test_triangles_face_outwards():
    world = build_map({"terrain": {"size": 128}, "blocks": [{"at": (0, 0), "size": (2, 3, 4), "heading": 33}]}, "box")
    vertices, faces = world.triangles()
    a, b, c = vertices[faces].transpose(1, 0, 2)
    # By the divergence theorem, with the ground at z = 0 adding nothing.
    assert np.sum(a * np.cross(b, c)) / 6 == pytest.approx(24)
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(128**2)


def test_the_paved_road_is_graded(village):
    road = next(road for road in village.roads if road.kind == "road")
    step = np.diff(road.points, axis=0)
    run = np.hypot(step[:, 0], step[:, 1])
    across = step[:, [1, 0]] * (-1, 1) / run[:, None] * road.width / 2
    camber = village.height_at(road.points[1:, :2] + across) - village.height_at(road.points[1:, :2] - across)
    assert np.abs(step[:, 2] / run).max() < 0.15
    assert np.abs(camber).max() / road.width < 0.03


def test_roads_and_footpaths_are_clear(village):
    lanes = [(circuit, 2.0) for circuit in village.circuits] + [(path, 0.5) for path in village.footpaths[:25]]
    assert len(village.circuits) == 2 and len(village.footpaths) >= 20
    for loop, half_width in lanes:
        ahead = np.roll(loop, -1, axis=0) - loop
        aside = ahead[:, ::-1] * (-1, 1) / np.hypot(*ahead.T)[:, None] * half_width
        for lane in (loop - aside, loop, loop + aside):
            for height in (0.4, 1.7):
                points = on_ground(village, steps_round(lane, 1.0), height)
                assert not blocked(village, points, np.roll(points, -1, axis=0)).any()


def test_rovers_on_the_first_circuit_and_at_the_start_all_see_each_other(village):
    places = np.vstack([village.circuits[0][::4], village.start_points(16)[0][:, :2]])
    eyes = on_ground(village, places, 0.7)
    first, second = np.triu_indices(len(eyes), 1)
    assert not blocked(village, eyes[first], eyes[second]).any()


def test_start_points_are_apart_level_and_clear(village):
    positions, headings = village.start_points(300)
    xy = positions[:, :2]
    first, second = np.triu_indices(len(xy), 1)
    assert np.hypot(*(xy[first] - xy[second]).T).min() >= 6
    assert gaps(village.boxes, xy).min() > 2
    assert np.abs(village.height_at(xy + 0.7) - positions[:, 2]).max() < 0.2
    assert np.array_equal(village.start_points(5)[0], positions[:5])
    assert headings == pytest.approx(np.pi / 2, abs=1e-3)
    with pytest.raises(ValueError, match="start points, not 1000"):
        build_map({"terrain": {"size": 128}}, "small").start_points(1000)


def test_every_wall_stands_in_the_ground_or_on_something(village):
    boxes = village.boxes
    feet = corners(boxes)[:, :4]
    daylight = (feet[..., 2] - village.height_at(feet[..., :2])).max(axis=1)
    walls = np.isin(boxes["material"], [Material.ADOBE, Material.PALM])
    assert (daylight[walls] <= 0).sum() > 400
    assert not ((daylight[walls] > 0) & (daylight[walls] < 1)).any()


def test_the_command_post_has_two_floors_and_ways_in(village):
    marks, up = village.landmarks, np.array([0, 0, 1.0])
    for floor in (marks["command_post"], marks["command_post.upper_floor"]):
        below, above = village.cast_rays(floor + up, [-up, up])
        assert below == pytest.approx(1, abs=0.01) and 2 < above < 3
    assert not blocked(village, marks["command_post.door"] + up, marks["command_post"] + up)
    angles = np.radians(np.arange(360))
    around = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    open_air = village.cast_rays(marks["command_post.upper_floor"] + 1.6 * up, around) > 12
    assert 0.15 < open_air.mean() < 0.5


def test_sentries_stand_on_their_towers_and_see_the_square(village):
    for tower in ("west_tower", "east_tower"):
        platform = village.landmarks[f"{tower}.platform"]
        eye = np.add(platform, (0, 0, 1.7))
        assert platform[2] - village.height_at(platform[:2]) > 6
        assert village.cast_rays(eye, (0, 0, -1)) == pytest.approx(1.7, abs=0.01)
        assert not blocked(village, eye, (0, 0, 1))


def test_geodetic_positions_agree_with_the_ellipsoid_and_convert_back():
    world = build_map({"origin": {"latitude": -41, "longitude": 179.999, "altitude": 300}}, "date line")

    def earth_centred(latitude, longitude, altitude):
        phi, lam, flattening = math.radians(latitude), math.radians(longitude), 1 / 298.257223563
        normal = 6378137 / math.sqrt(1 - flattening * (2 - flattening) * math.sin(phi) ** 2)
        across = (normal + altitude) * math.cos(phi)
        height = (normal * (1 - flattening) ** 2 + altitude) * math.sin(phi)
        return across * math.cos(lam), across * math.sin(lam), height

    positions = np.array([(500, 0, 0), (0, -500, 0), (300, 400, 20)])
    geodetic = world.to_geodetic(positions)
    assert geodetic[0, 1] < -179.99 and geodetic[1, 0] < -41
    distances = [math.dist(earth_centred(*place), earth_centred(*world.origin)) for place in geodetic]
    np.testing.assert_allclose(distances, np.linalg.norm(positions, axis=1), atol=0.02)
    np.testing.assert_allclose(world.from_geodetic(geodetic), positions, atol=1e-6)


@pytest.mark.parametrize("xy", [(0, np.nan), (1, 2, 3), 5])
def test_bad_points_are_refused(xy):
    with pytest.raises(ValueError, match="xy must"):
        load_map("flat").height_at(xy)
