"""Reads the glTF files that a map names into the map's own tables, so that they travel to clients as plain data."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from ..files import convert, read_toml
from .layout import MAX_PROBLEM_LENGTH, MAX_TRIANGLES, Layout
from .models import FARTHEST, TRIANGLE

MAX_BYTES = 50_000_000
_UNPAINTED = 0.6


def read_map(path: Path) -> dict[str, Any]:
    """A map file's tables, with a shape for each model file. One that cannot be used carries the reason instead."""
    tables = read_toml(path)
    if "models" not in tables:
        return tables
    shapes, room = [], MAX_TRIANGLES
    for file in dict.fromkeys(model.file for model in convert(tables, Layout, path).models):
        try:
            triangles = read_triangles(path.parent / file, room)
            shapes.append({"file": file, "triangles": triangles.tobytes()})
            room -= len(triangles)
        except ValueError as error:
            shapes.append({"file": file, "problem": str(error)[:MAX_PROBLEM_LENGTH]})
    return tables | {"shapes": shapes}


def read_triangles(path: Path, most: int) -> np.ndarray:
    """The default scene's triangles, turned from glTF's axes (left, up, forward) to a body's."""
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise ValueError("its name does not end in .glb or .gltf")
    if not path.is_file():
        raise ValueError("there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
    import trimesh  # which takes longer to import than a map does to generate

    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    try:
        with np.errstate(all="ignore"):
            scene = trimesh.load_scene(path, process=False)
            nodes = (scene.graph[node] for node in scene.graph.nodes_geometry)
            parts = [(pose, mesh) for pose, name in nodes if isinstance(mesh := scene.geometry[name], trimesh.Trimesh)]
            count = sum(len(mesh.faces) for _, mesh in parts)
            pieces = [_triangles(pose, mesh) for pose, mesh in parts if count <= most]
    except Exception:  # trimesh reports a damaged file with whatever error the damage happens to cause
        raise ValueError("it is damaged, is not glTF 2.0, or needs a file that is not in its folder") from None
    if count > most:
        raise ValueError(f"it has {count:,} triangles, and the map has room for {most:,}")
    triangles = np.concatenate([np.zeros(0, TRIANGLE), *pieces])
    if not (np.abs(triangles["corners"]) < FARTHEST).all():
        raise ValueError(f"it has points that are not within {FARTHEST:g} units of its origin")
    if not triangles["corners"].any():
        raise ValueError("it has no triangles, or only compressed ones")
    return triangles


def _triangles(pose: np.ndarray, mesh: Any) -> np.ndarray:
    triangles = np.zeros(len(mesh.faces), TRIANGLE)
    corners = (mesh.vertices @ pose[:3, :3].T + pose[:3, 3])[mesh.faces][..., [2, 0, 1]]
    triangles["corners"] = corners[:, ::-1] if np.linalg.det(pose) < 0 else corners
    triangles["colour"] = np.rint(255 * _colours(mesh.visual, mesh.faces))
    return triangles


def _colours(visual: Any, faces: np.ndarray) -> np.ndarray:
    """Each face's base colour in sRGB: its material's factor, times its vertices' colours and its texture."""
    if (material := getattr(visual, "material", None)) is None:
        linear = visual.vertex_colors[faces, :3].mean(axis=1) / 255 if visual.defined else np.full(3, _UNPAINTED)
        return linear ** (1 / 2.2)
    linear = np.ones(3) if material.baseColorFactor is None else material.baseColorFactor[:3] / 255
    if (painted := visual.vertex_attributes.get("color")) is not None:
        full = 1 if painted.dtype.kind == "f" else np.iinfo(painted.dtype).max
        linear = linear * painted[faces, :3].mean(axis=1) / full
    if material.baseColorTexture is not None and visual.uv is not None:
        picture = np.asarray(material.baseColorTexture.convert("RGB"))[::-1]
        column, row = (visual.uv[faces].mean(axis=1) % 1 * picture.shape[1::-1]).astype(int).T
        linear = linear * (picture[row % len(picture), column % picture.shape[1]] / 255) ** 2.2
    return linear.clip(0, 1) ** (1 / 2.2)
