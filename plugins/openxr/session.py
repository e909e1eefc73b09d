"""One OpenXR session on the window's own OpenGL context: its states, its frames and its two swapchains."""

import ctypes
import logging
import math
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

import xr
from OpenGL import GL

from ...game.commands import Sticks
from ...game.people.poses import AT_EASE, EYE_HEIGHT, Posture
from ...game.people.rig import Tracking
from ...game.view.headset import Eye, Frame
from .axes import locate, pose_of
from .controllers import Controllers
from .headset import Unavailable
from .runtime import SEE_THROUGH, STEREO, Runtime, plain_errors

log = logging.getLogger(__name__)

State, Event, Space, Layer = xr.SessionState, xr.StructureType, xr.ReferenceSpaceType, xr.CompositionLayerFlags
_LOCATED = xr.ViewStateFlags.POSITION_VALID_BIT | xr.ViewStateFlags.ORIENTATION_VALID_BIT
WAIT_NANOSECONDS = xr.Duration(5_000_000_000)


class Session:
    """Every method raises `Unavailable` if the session cannot go on."""

    def __init__(self, augmented: bool) -> None:
        self.state, self.running, self.worn = State.IDLE, False, True
        self._recentred, self._head = 0, AT_EASE.head
        self._views: Sequence[xr.View] = ()
        with plain_errors(), ExitStack() as resources:
            self._runtime = runtime = Runtime(resources)
            self._blend = runtime.blend_mode(augmented)
            self.see_through = self._blend in SEE_THROUGH
            if augmented and not self.see_through:
                log.warning("%s cannot show the real room, so this is VR.", runtime.name)
            elif not self.see_through and runtime.blend_mode(True) in SEE_THROUGH:
                log.warning("%s can also show the robots in the real room: use --brain vr:ar.", runtime.name)

            runtime.check_opengl()
            self._binding = _current_context()
            about = xr.SessionCreateInfo(system_id=runtime.system, next=self._binding)
            self.handle = xr.create_session(runtime.instance, about)
            resources.callback(self._destroy)
            self._room, self._view = self._make_room(), self._space(Space.VIEW)
            self._controllers = Controllers(runtime.instance, self.handle)
            view = xr.enumerate_view_configuration_views(runtime.instance, runtime.system, STEREO)[0]
            self.size = (view.recommended_image_rect_width, view.recommended_image_rect_height)
            self._swapchains = [self._make_swapchain() for _ in range(2)]
            self.close = resources.pop_all().close

    def begin(self) -> Frame | None:
        """Wait for the runtime's next frame, and predict every pose for the moment that it will be seen."""
        with plain_errors():
            self._poll()
            if not self.running:
                return None
            frame = xr.wait_frame(self.handle)
            with suppress(xr.FrameDiscarded):
                xr.begin_frame(self.handle)
            self._time = time = frame.predicted_display_time
            known, views = xr.locate_views(self.handle, xr.ViewLocateInfo(STEREO, time, self._room))
            head = locate(self._view, self._room, time)
            hands, sticks, held = self._controllers.read(self._room, time)
        tracked = head is not None and known.view_state_flags & _LOCATED == _LOCATED
        state = "removed" if not (self.worn and self.state == State.FOCUSED) else "tracked" if tracked else "lost"
        if state != "tracked":
            hands, sticks, held = [None, None], Sticks(), frozenset[str]()
        self._head = head or self._head
        self._views = views if tracked and frame.should_render else ()
        eyes = tuple(
            Eye(pose_of(view.pose), *map(math.tan, (fov.angle_left, fov.angle_right, fov.angle_down, fov.angle_up)))
            for view, fov in ((view, view.fov) for view in self._views)
        )
        return Frame(Tracking(Posture(self._head, *hands), sticks, held, state, self._recentred), eyes)

    def end(self, textures: Sequence[int]) -> None:
        with plain_errors():
            views = [self._show(*eye) for eye in zip(self._swapchains, self._views, textures, strict=False)]
            flags = Layer.BLEND_TEXTURE_SOURCE_ALPHA_BIT if self.see_through else Layer.NONE
            layer = xr.CompositionLayerProjection(flags, self._room, views=views)
            layers = [ctypes.byref(layer)] if views else []
            xr.end_frame(self.handle, xr.FrameEndInfo(self._time, self._blend, layers=layers))

    def _poll(self) -> None:
        with suppress(xr.EventUnavailable):
            while True:
                self._hear(xr.poll_event(self._runtime.instance))

    def _hear(self, event: Any) -> None:
        def read(layout: Any) -> Any:
            return ctypes.cast(ctypes.byref(event), ctypes.POINTER(layout)).contents

        if event.type == Event.EVENT_DATA_SESSION_STATE_CHANGED:
            self._enter(State(read(xr.EventDataSessionStateChanged).state))
        elif event.type == Event.EVENT_DATA_USER_PRESENCE_CHANGED_EXT:
            self.worn = bool(read(xr.EventDataUserPresenceChangedEXT).is_user_present)
        elif event.type == Event.EVENT_DATA_REFERENCE_SPACE_CHANGE_PENDING:
            self._recentred += 1
        elif event.type == Event.EVENT_DATA_INSTANCE_LOSS_PENDING:
            raise xr.InstanceLostError

    def _enter(self, state: xr.SessionState) -> None:
        """IDLE asks for nothing. SYNCHRONIZED, VISIBLE and FOCUSED show in `should_render`, and in the input."""
        self.state = state
        if state == State.READY:
            xr.begin_session(self.handle, xr.SessionBeginInfo(STEREO))
            self.running = True
        elif state == State.STOPPING:
            self.running = False
            xr.end_session(self.handle)
        elif state == State.LOSS_PENDING:
            raise xr.SessionLostError
        elif state == State.EXITING:
            raise Unavailable("VR was closed from the headset.")

    def _show(self, chain: tuple[xr.Swapchain, list[int]], view: xr.View, texture: int) -> Any:
        swapchain, images = chain
        image = images[xr.acquire_swapchain_image(swapchain)]
        xr.wait_swapchain_image(swapchain, xr.SwapchainImageWaitInfo(WAIT_NANOSECONDS))
        # A copy of the bytes: the shaders' colours are already encoded for display, as an sRGB image expects.
        GL.glCopyImageSubData(texture, GL.GL_TEXTURE_2D, 0, 0, 0, 0, image, GL.GL_TEXTURE_2D, 0, 0, 0, 0, *self.size, 1)
        xr.release_swapchain_image(swapchain)
        whole = xr.Rect2Di(xr.Offset2Di(0, 0), xr.Extent2Di(*self.size))
        return xr.CompositionLayerProjectionView(view.pose, view.fov, xr.SwapchainSubImage(swapchain, whole))

    def _make_room(self) -> xr.Space:
        """The play area. A headset that knows no floor is taken to start at a standing person's eyes."""
        staged = Space.STAGE.value in list(xr.enumerate_reference_spaces(self.handle))
        return self._space(Space.STAGE) if staged else self._space(Space.LOCAL, -EYE_HEIGHT)

    def _space(self, kind: xr.ReferenceSpaceType, height: float = 0.0) -> xr.Space:
        origin = xr.Posef(xr.Quaternionf(0, 0, 0, 1), xr.Vector3f(0, height, 0))
        return xr.create_reference_space(self.handle, xr.ReferenceSpaceCreateInfo(kind, origin))

    def _make_swapchain(self) -> tuple[xr.Swapchain, list[int]]:
        usage = xr.SwapchainUsageFlags
        about = xr.SwapchainCreateInfo(
            usage_flags=usage.COLOR_ATTACHMENT_BIT | usage.SAMPLED_BIT | usage.TRANSFER_DST_BIT,
            format=GL.GL_SRGB8_ALPHA8, width=self.size[0], height=self.size[1],
            sample_count=1, face_count=1, array_size=1, mip_count=1,
        )  # fmt: skip
        swapchain = xr.create_swapchain(self.handle, about)
        images: Any = xr.enumerate_swapchain_images(swapchain, xr.SwapchainImageOpenGLKHR)
        return swapchain, [image.image for image in images]

    def _destroy(self) -> None:
        with suppress(xr.XrException):
            xr.destroy_session(self.handle)


def _current_context() -> Any:
    if sys.platform == "win32":
        from OpenGL import WGL

        return xr.GraphicsBindingOpenGLWin32KHR(h_dc=WGL.wglGetCurrentDC(), h_glrc=WGL.wglGetCurrentContext())
    from OpenGL import GLX

    return xr.GraphicsBindingOpenGLXlibKHR(
        x_display=GLX.glXGetCurrentDisplay(),
        glx_drawable=GLX.glXGetCurrentDrawable(),
        glx_context=GLX.glXGetCurrentContext(),
    )
