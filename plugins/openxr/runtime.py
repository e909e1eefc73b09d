"""Finding the OpenXR runtime and its headset, and putting its errors into plain words."""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import xr

from .headset import Unavailable

STEREO = xr.ViewConfigurationType.PRIMARY_STEREO
SEE_THROUGH = (xr.EnvironmentBlendMode.ALPHA_BLEND, xr.EnvironmentBlendMode.ADDITIVE)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except xr.RuntimeUnavailableError:
        raise Unavailable("No OpenXR runtime answers. Start one, such as SteamVR or Monado.", retry=True) from None
    except (xr.FormFactorUnavailableError, xr.FormFactorUnsupportedError):
        raise Unavailable("The OpenXR runtime finds no headset.", retry=True) from None
    except (xr.InstanceLostError, xr.SessionLostError, xr.SessionLossPending):
        raise Unavailable("The headset was lost.", retry=True) from None
    except xr.XrException as error:
        raise Unavailable(f"The OpenXR runtime failed: {str(error).rstrip('.')}.") from None


class Runtime:
    """An instance, and its head-mounted system. `resources` frees them."""

    def __init__(self, resources: ExitStack) -> None:
        offered = {entry.extension_name.decode() for entry in xr.enumerate_instance_extension_properties()}
        if xr.KHR_OPENGL_ENABLE_EXTENSION_NAME not in offered:
            raise Unavailable("The OpenXR runtime does not support OpenGL.")
        wanted = offered & {xr.KHR_OPENGL_ENABLE_EXTENSION_NAME, xr.EXT_USER_PRESENCE_EXTENSION_NAME}
        about = xr.ApplicationInfo("Digital Battle", api_version=xr.Version(1, 0, 0))
        request = xr.InstanceCreateInfo(application_info=about, enabled_extension_names=sorted(wanted))
        try:
            self.instance = xr.create_instance(request)
        except xr.RuntimeFailureError:  # what some runtimes answer when their service is not running
            raise xr.RuntimeUnavailableError from None
        resources.callback(self._destroy)
        self.system = xr.get_system(self.instance, xr.SystemGetInfo(xr.FormFactor.HEAD_MOUNTED_DISPLAY))
        self.name = xr.get_system_properties(self.instance, self.system).system_name.decode(errors="replace")
        modes = xr.enumerate_environment_blend_modes(self.instance, self.system, STEREO)
        self.blend_modes = [xr.EnvironmentBlendMode(mode) for mode in modes]

    def blend_mode(self, augmented: bool) -> xr.EnvironmentBlendMode:
        """The mode that is asked for if the headset has it, or else the one that it prefers."""
        return next((mode for mode in self.blend_modes if (mode in SEE_THROUGH) == augmented), self.blend_modes[0])

    def check_opengl(self) -> None:
        """A session may be made only after asking. The bindings' own wrapper for this imports only on Windows."""
        address = xr.get_instance_proc_addr(self.instance, "xrGetOpenGLGraphicsRequirementsKHR")
        ask = ctypes.cast(address, xr.PFN_xrGetOpenGLGraphicsRequirementsKHR)
        result = xr.check_result(xr.Result(ask(self.instance, self.system, xr.GraphicsRequirementsOpenGLKHR())))
        if result.is_exception():
            raise result

    def _destroy(self) -> None:
        with suppress(xr.XrException):  # A lost runtime has nothing left to free.
            xr.destroy_instance(self.instance)
