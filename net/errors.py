"""The error that a person sees when a session cannot start or go on."""


class SessionError(ValueError):
    """Its text is one sentence that names the cause, fit to print as it is."""
