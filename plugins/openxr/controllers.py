"""The hands: actions, their suggested bindings, and a reading of them for each frame."""

import xr

from ...game.commands import Sticks
from ...game.people.poses import Pose
from .axes import locate

DEAD_ZONE = 0.15

_POSE, _BUTTON, _STICK = xr.ActionType.POSE_INPUT, xr.ActionType.BOOLEAN_INPUT, xr.ActionType.VECTOR2F_INPUT
#: Each action's type, and its name in the runtime's own rebinding screen.
ACTIONS = {
    "left_hand": (_POSE, "Left hand"),
    "right_hand": (_POSE, "Right hand"),
    "move": (_STICK, "Walk or fly"),
    "turn": (_STICK, "Snap turn, climb and descend"),
    "point": (_BUTTON, "Give the order"),
    "teleport": (_BUTTON, "Teleport"),
    "grab": (_BUTTON, "Lift or hand over"),
    "menu": (_BUTTON, "Next order"),
}

_HANDS = {"left_hand": "left/aim/pose", "right_hand": "right/aim/pose"}
_TRIGGERS = {"point": "right/trigger/value", "teleport": "left/trigger/value"}
_THUMBSTICKS = {"move": "left/thumbstick", "turn": "right/thumbstick"}
#: By interaction profile. `left/x` stands for `/user/hand/left/input/x`.
BINDINGS = {
    "khr/simple_controller": _HANDS
    | {"point": "right/select/click", "teleport": "left/select/click"}
    | {"grab": "right/menu/click", "menu": "left/menu/click"},
    "oculus/touch_controller": _HANDS | _TRIGGERS | _THUMBSTICKS
    | {"grab": "right/squeeze/value", "menu": "right/b/click"},
    "valve/index_controller": _HANDS | _TRIGGERS | _THUMBSTICKS
    | {"grab": "right/squeeze/value", "menu": "right/b/click"},
    "htc/vive_controller": _HANDS | _TRIGGERS
    | {"move": "left/trackpad", "turn": "right/trackpad", "grab": "right/squeeze/click", "menu": "right/menu/click"},
}  # fmt: skip


class Controllers:
    """The session owns all of this, and frees it with its instance."""

    def __init__(self, instance: xr.Instance, session: xr.Session) -> None:
        self._session = session
        actions = xr.create_action_set(instance, xr.ActionSetCreateInfo("person", "Person"))
        self._actions = {
            name: xr.create_action(actions, xr.ActionCreateInfo(name, kind, localized_action_name=label))
            for name, (kind, label) in ACTIONS.items()
        }
        for profile, bindings in BINDINGS.items():
            paths = {name: f"/user/hand/{path.replace('/', '/input/', 1)}" for name, path in bindings.items()}
            suggestion = xr.InteractionProfileSuggestedBinding(
                xr.string_to_path(instance, f"/interaction_profiles/{profile}"),
                suggested_bindings=[
                    xr.ActionSuggestedBinding(self._actions[name], xr.string_to_path(instance, path))
                    for name, path in paths.items()
                ],
            )
            xr.suggest_interaction_profile_bindings(instance, suggestion)
        xr.attach_session_action_sets(session, xr.SessionActionSetsAttachInfo(action_sets=[actions]))
        self._sync = xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(actions)])
        self._hands = [
            xr.create_action_space(session, xr.ActionSpaceCreateInfo(self._actions[name])) for name in _HANDS
        ]
        self._queries = {name: xr.ActionStateGetInfo(action) for name, action in self._actions.items()}

    def read(self, room: xr.Space, time: xr.Time) -> tuple[list[Pose | None], Sticks, frozenset[str]]:
        """Both hands, the sticks, and the buttons that are held. All are at rest while another program has focus."""
        try:
            xr.sync_actions(self._session, self._sync)
        except xr.SessionNotFocused:
            return [None, None], Sticks(), frozenset()
        (right, forward), (clockwise, up) = self._stick("move"), self._stick("turn")
        held = frozenset(
            name
            for name, (kind, _) in ACTIONS.items()
            if kind == _BUTTON and xr.get_action_state_boolean(self._session, self._queries[name]).current_state
        )
        return [locate(hand, room, time) for hand in self._hands], Sticks(forward, -right, up, -clockwise), held

    def _stick(self, name: str) -> list[float]:
        stick = xr.get_action_state_vector2f(self._session, self._queries[name]).current_state
        return [(axis - max(-DEAD_ZONE, min(DEAD_ZONE, axis))) / (1 - DEAD_ZONE) for axis in (stick.x, stick.y)]
