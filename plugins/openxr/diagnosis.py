"""What `doctor` says of VR."""

from contextlib import ExitStack

from ...game.diagnosis import Finding
from .headset import Unavailable, require_openxr


def diagnose() -> Finding:
    try:
        require_openxr()
        from .runtime import SEE_THROUGH, Runtime, plain_errors

        with plain_errors(), ExitStack() as resources:
            runtime = Runtime(resources)
    except Unavailable as failure:
        return Finding(str(failure), "Only --brain vr needs a headset, on Windows or Linux: see docs/vr.md.")
    offers = "VR and AR" if runtime.blend_mode(True) in SEE_THROUGH else "VR"
    return Finding(f"{runtime.name} is ready for {offers}.")
