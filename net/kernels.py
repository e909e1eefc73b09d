"""The two decorators through which the project uses Numba.

Numba's own cache notices edits only in a kernel's file, not in the functions and constants that it
takes from other files. So each kernel's cache folder is named after its file and all that the file
imports, and lies in the user's cache directory, which is writable even when the install is not.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numba.extending
import platformdirs
from numba.core import config

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE = Path(os.environ.get("DIGITAL_BATTLE_CACHE") or platformdirs.user_cache_path("digital-battle"))
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile on first call, and cache. Options go to `numba.njit`, as in `@kernel(fastmath=True)`."""
    if function is None:
        return lambda function: kernel(function, **options)
    options = {"cache": True, "error_model": "numpy", **options}
    # Numba reads this setting once per function, here, so the user's own Numba code is unaffected.
    setting = cast(Any, config)
    users_folder, setting.CACHE_DIR = setting.CACHE_DIR, str(_cache_folder(Path(function.__code__.co_filename)))
    try:
        return numba.njit(**cast(Any, options))(function)
    finally:
        setting.CACHE_DIR = users_folder


def inline(function: Function) -> Function:
    """A small function for kernels to call. LLVM inlines it; called from Python, it runs uncompiled."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.extending.register_jitable(**options)(function))


@cache
def _cache_folder(source: Path) -> Path:
    sources = [source]
    for path in sources:
        sources += [imported for imported in _imports(path) if imported not in sources]
    # Numba's key leaves out bounds checking, so checked kernels need a folder of their own.
    digest = hashlib.sha256(repr(cast(Any, config).BOUNDSCHECK).encode())
    for path in sources:
        digest.update(path.read_bytes())
    return CACHE / "kernels" / digest.hexdigest()[:16]


@cache
def _imports(source: Path) -> list[Path]:
    """The modules that a file imports by relative name. Packages are left out: import kernels from their module."""
    candidates = []
    for dots, module, names in _RELATIVE_IMPORT.findall(source.read_text("utf-8")):
        base = source.parents[len(dots) - 1].joinpath(*module.split("."))
        candidates += [base, *(base / name for name in re.findall(r"\w+", names))]
    return [path for path in dict.fromkeys(path.with_suffix(".py") for path in candidates) if path.is_file()]
