"""glTF files written here byte by byte from the specification, against the geometry that they describe."""

import base64
import io
import json
import struct

import numpy as np
import pytest
from PIL import Image

from digital_battle.game import Simulation, editing
from digital_battle.game.scenarios.loading import pack, unpack
from digital_battle.game.world import Mesh, build_map, load_map, read_map

# A table top and a screen behind it, in glTF's axes: x to the left, y up, z to the front.
TOP = [(-2, 3, -4), (-2, 3, 4), (2, 3, 4), (-2, 3, -4), (2, 3, 4), (2, 3, -4)]
SCREEN = [(-2, 0, -4), (2, 0, -4), (2, 3, -4), (-2, 0, -4), (2, 3, -4), (-2, 3, -4)]


def gltf(points=TOP + SCREEN, node=(), material=None, **more):
    data = np.array(points, "<f4").tobytes() + np.tile(np.array([0.75, 0.25], "<f4"), len(points)).tobytes()
    accessor = {"bufferView": 0, "componentType": 5126, "count": len(points)}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, **dict(node)}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": material or {"baseColorFactor": [1, 0.214, 0, 1]}}],
        "accessors": [accessor | {"type": "VEC3"}, accessor | {"type": "VEC2", "byteOffset": 12 * len(points)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data)}],
    }
    return document | more, data


def glb(*arguments, **options):
    document, data = gltf(*arguments, **options)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


@pytest.fixture
def place(tmp_path):
    def write(content, keys="", file="shelter.glb"):
        if content is not None:
            (tmp_path / file).write_bytes(content)
        path = tmp_path / "camp.toml"
        path.write_text(f'version = 1\n[[models]]\nfile = "{file}"\nat = [20, 0]\n{keys}\n[terrain]\nsize = 128')
        return path

    return write


def test_rays_meet_a_model_where_its_nodes_and_the_map_put_it(place):
    world = load_map(place(glb(node={"translation": [1, 0, 0]}), "heading = 90\nscale = 2\nlift = 0.5"))
    # Facing north, its left is west: the top spans x 14 to 22 and y -8 to 8, at a height of 6.5.
    origins, aims = [(15, 0, 1), (21, 7, 10), (23, 0, 10), (15, 20, 2)], [(0, 0, 1), (0, 0, -1), (0, 0, -1), (0, -1, 0)]
    assert world.cast_rays(origins, aims) == pytest.approx([5.5, 3.5, 10, 28], abs=0.005)
    assert Mesh(*world.triangles()).cast_rays(origins, aims) == pytest.approx(world.cast_rays(origins, aims))
    assert world.top_at([(15, 0), (23, 0)]) == pytest.approx([6.5, 0])
    assert world.models[0].colours[0] == pytest.approx([1, 0.5, 0], abs=0.01)  # 0.214 in linear light


def test_vehicles_rest_on_a_model_pass_under_it_and_are_stopped_by_it(place):
    sim = Simulation(str(place(glb())))
    dropped, stood = sim.spawn("crate", (22, 1, 5)), sim.spawn("crate", (18, -1, 9), on_ground=True)
    under, drone = sim.spawn("crate", (20, 1.5, 1), on_ground=True), sim.spawn("quadcopter", (27, -1, 1.5))
    assert stood.position[0, 2] == pytest.approx(3.15)
    drone.fly_to((5, -1, 1.5), speed=3)
    sim.step(round(6 * sim.rate))
    assert [crate.position[0, 2] for crate in (dropped, stood, under)] == pytest.approx([3.15, 3.15, 0.15], abs=0.02)
    assert 16 < drone.position[0, 0] < 18  # Under the top, and up to the screen.


def test_a_client_with_no_files_gets_the_same_map(place, tmp_path):
    digest = load_map(place(glb())).digest
    data = pack("free-flight", [f"map='{tmp_path / 'camp.toml'}'"])
    assert load_map(place(glb(TOP))).digest != digest
    for file in tmp_path.glob("*.*"):
        file.unlink()
    assert unpack(data).map.digest == digest


def test_a_text_gltf_takes_its_colour_from_its_texture(place, tmp_path):
    picture = Image.new("RGB", (2, 2))
    picture.putpixel((1, 0), (10, 200, 90))  # Texture coordinates run from the top left.
    picture.save(png := io.BytesIO(), "png")
    image = {"uri": "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()}
    document, data = gltf(material={"baseColorTexture": {"index": 0}}, textures=[{"source": 0}], images=[image])
    document["buffers"][0]["uri"] = "points.bin"
    (tmp_path / "points.bin").write_bytes(data)
    world = load_map(place(json.dumps(document).encode(), file="shelter.gltf"))
    assert 255 * world.models[0].colours[0] == pytest.approx([10, 200, 90], abs=1)


@pytest.mark.parametrize(
    ("content", "keys", "cause"),
    [
        (None, "", "no such file"),
        (b"", "", "damaged"),
        (glb()[:-40], "", "damaged"),
        (glb(scenes=[{"nodes": []}]), "", "no triangles"),
        (glb([(np.nan, 0, 0)] * 3), "", "not within"),
        (glb(TOP * 10_001), "", "20,002 triangles"),
        (glb(), "scale = 1000", "scale"),
    ],
    ids=range(7),
)
def test_a_bad_model_is_named_and_left_out_and_fails_a_check(place, content, keys, cause):
    world = load_map(path := place(content, keys))
    assert not world.models and "shelter.glb" in world.notices[0] and cause in world.notices[0]
    with pytest.raises(ValueError, match="cannot be used"):
        editing.check(path)


def test_any_damage_to_a_file_or_to_what_a_host_sends_gives_a_model_or_a_notice(place):
    dice = np.random.default_rng(0)

    def damaged(content):
        content = np.frombuffer(content, np.uint8).copy()
        content[dice.integers(len(content), size=2)] = dice.choice([0, 0x31, 0x39, 0x7F, 0xFF], 2)
        return content[: len(content) - dice.choice([0, 0, 0, 7])].tobytes()

    tables = read_map(place(glb()))
    for _ in range(60):
        shape = {"file": "shelter.glb", "triangles": damaged(tables["shapes"][0]["triangles"])}
        for world in (load_map(place(damaged(glb()))), build_map(tables | {"shapes": [shape]}, "sent")):
            assert len(world.models) + len(world.notices) == 1
            assert np.isfinite(world.triangles()[0]).all()
