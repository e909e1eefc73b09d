import numpy as np
import pytest

from digital_battle.game.world import Bodies, Mesh, load_map


@pytest.fixture(scope="module")
def village():
    return load_map("desert-village")


@pytest.fixture(scope="module")
def village_mesh(village):
    return Mesh(*village.triangles())


def every_triangle(vertices, faces, origins, directions):
    """The textbook answer: solve origin + t direction = a + u (b - a) + v (c - a) for each pair."""
    a, b, c = vertices[faces].transpose(1, 0, 2)
    ranges = []
    for origin, direction in zip(origins, directions, strict=True):
        system = np.stack([b - a, c - a, np.broadcast_to(-direction / np.linalg.norm(direction), a.shape)], axis=-1)
        u, v, t = np.linalg.solve(system, (origin - a)[..., None])[..., 0].T
        ranges.append(t[(u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0)].min(initial=np.inf))
    return np.array(ranges)


def test_a_soup_of_triangles_is_hit_where_algebra_says():
    dice = np.random.default_rng(1)
    vertices = (dice.uniform(-10, 10, (400, 1, 3)) + dice.normal(0, 1.5, (400, 3, 3))).reshape(-1, 3)
    faces = np.arange(1200).reshape(-1, 3)
    origins, directions = dice.uniform(-12, 12, (300, 3)), dice.normal(size=(300, 3))
    expected = every_triangle(vertices, faces, origins, directions)
    assert 50 < np.isfinite(expected).sum() < 250
    np.testing.assert_allclose(Mesh(vertices, faces).cast_rays(origins, directions), expected, atol=1e-9)


def test_a_mesh_of_coincident_and_degenerate_triangles_works():
    vertices = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    mesh = Mesh(vertices, [(0, 1, 2)] * 100 + [(0, 0, 1), (2, 2, 2)])
    assert mesh.cast_rays([(0.2, 0.2, 3), (0.9, 0.9, 3)], (0, 0, -1)).tolist() == [3, np.inf]


@pytest.mark.parametrize("spread", [100, 700])
@pytest.mark.parametrize("max_range", [40, np.inf])
def test_scattered_rays_hit_the_maps_own_triangles(village, village_mesh, spread, max_range):
    """Origins lie above ground and below it, inside walls, and off the map."""
    dice = np.random.default_rng(2)
    xy = dice.uniform(-spread, spread, (20_000, 2))
    origins = np.column_stack([xy, village.height_at(xy) + dice.uniform(-2, 12, len(xy))])
    directions = dice.normal(size=origins.shape) * (3, 3, 1)
    expected = village_mesh.cast_rays(origins, directions, max_range)
    assert 0.1 < np.isfinite(expected).mean() < 0.9
    np.testing.assert_allclose(village.cast_rays(origins, directions, max_range), expected, atol=1e-6)


@pytest.mark.parametrize("max_range", [3, 100, 2000])
def test_fans_from_one_point_hit_the_same_triangles(village, village_mesh, max_range):
    """So many rays from one point take the short cut through its skyline."""
    dice = np.random.default_rng(3)
    xy = np.vstack([dice.uniform(-120, 120, (12, 2)), dice.uniform(-600, 600, (8, 2)), [(0, 0), (-8, 72), (512, 4)]])
    eyes = np.column_stack([xy, village.height_at(xy) + dice.choice([-0.3, 0.3, 2, 9, 40], len(xy))])
    lattice = np.delete(np.mgrid[-2:3, -2:3, -2:3].reshape(3, -1).T, 62, axis=0)
    fan = np.vstack([dice.normal(size=(2000, 3)) * (4, 4, 1), lattice])
    origins, directions = eyes.repeat(len(fan), axis=0), np.tile(fan, (len(eyes), 1))
    inland = origins[:, 0] != 512  # rays that run exactly along the rim may count as on it or off it
    inland |= directions[:, 0] < 0
    expected = village_mesh.cast_rays(origins, directions, max_range)
    np.testing.assert_allclose(village.cast_rays(origins, directions, max_range)[inland], expected[inland], atol=1e-6)


def test_rays_down_the_grid_lines_find_the_top(village):
    xy = np.mgrid[-100:100:2.0, -100:100:2.0].reshape(2, -1).T
    ranges = village.cast_rays(np.column_stack([xy, np.full(len(xy), 50)]), (0, 0, -7))
    np.testing.assert_allclose(50 - ranges, village.top_at(xy), atol=1e-6)


def test_ranges_on_level_ground_follow_trigonometry():
    dip = np.radians([90, 30, 5, 1, 0, -10])
    ranges = load_map("flat").cast_rays((3, 4, 2), np.column_stack([np.cos(dip), 0 * dip, -np.sin(dip)]), 100)
    np.testing.assert_allclose(ranges, [*(2 / np.sin(dip[:3])), np.inf, np.inf, np.inf])


def test_a_ray_from_the_ground_itself_sees_only_what_is_below():
    assert load_map("flat").cast_rays((1, 1, 0), [(1, 0, 1), (1, 0, -1)]).tolist() == [np.inf, 0]


def test_bodies_are_turned_boxes_that_do_not_hide_the_world_from_within():
    eighth = np.cos(np.pi / 8), 0, 0, np.sin(np.pi / 8)
    bodies = Bodies(np.array([(0, 0, 5.0), (10, 0, 5), (0, 0, -3)]), np.array([eighth] * 3), np.ones((3, 3)))
    ranges = load_map("flat").cast_rays((0, 0, 5), [(1, 0, 0), (-1, 0, 0), (0, 0, -1)], 100, bodies)
    np.testing.assert_allclose(ranges, [10 - np.sqrt(2), np.inf, 5])


def test_each_of_a_thousand_bodies_is_found():
    position = np.mgrid[0:40, 0:25, 1:2].reshape(3, -1).T * (2.0, 2.0, 10.0)
    position[:, 2] += np.random.default_rng(4).uniform(0, 5, 1000)
    rolled = np.tile((np.sqrt(0.5), np.sqrt(0.5), 0, 0), (1000, 1))
    bodies = Bodies(position, rolled, np.tile((0.1, 0.3, 0.2), (1000, 1)))
    ranges = load_map("flat").cast_rays(position * (1, 1, 0) + (0, 0, 1), (0, 0, 1), 100, bodies)
    np.testing.assert_allclose(ranges, position[:, 2] - 1 - 0.3)


def test_no_rays_give_no_ranges(village):
    assert village.cast_rays(np.empty((0, 3)), np.empty((0, 3))).shape == (0,)


@pytest.mark.parametrize(
    ("origins", "directions", "max_range", "complaint"),
    [
        ((0, 0, np.nan), (1, 0, 0), 10, "origins must be finite"),
        ((0, 0, 1e300), (1, 0, 0), 10, "origins must be finite"),
        ((0, 0, 1), [(1, 0, 0), (0, 0, 0)], 10, "not zero, but number 1"),
        ((0, 0, 1), (np.inf, 0, 0), 10, "directions must be finite"),
        ((0, 0), (1, 0, 0), 10, r"origins must have shape \(n, 3\)"),
        ("here", (1, 0, 0), 10, "origins must be an array of numbers"),
        (np.ones((2, 3)), np.ones((3, 3)), 10, "2 origins for 3 directions"),
        ((0, 0, 1), (1, 0, 0), np.nan, "max_range"),
        ((0, 0, 1), (1, 0, 0), -1, "max_range"),
        ((0, 0, 1), (1, 0, 0), "far", "max_range"),
    ],
)
def test_bad_rays_are_named(village, origins, directions, max_range, complaint):
    with pytest.raises(ValueError, match=complaint):
        village.cast_rays(origins, directions, max_range)


@pytest.mark.parametrize("faces", [[(0, 1, 3)], [(0, 1, -1)], [(0.0, 1, 2)], [], [0, 1, 2]])
def test_bad_faces_are_refused(faces):
    with pytest.raises(ValueError, match="faces must"):
        Mesh(np.eye(3), faces)
