"""Errors with a meaning of their own to the server or to kRPC's clients."""

from __future__ import annotations

from flybridge.core.errors import FlybridgeError, InvalidOperationError


class NotLoadedError(InvalidOperationError):
    """The object exists but cannot be read just now. A stream waits for it and does not end."""

    wire_name = "ObjectNotLoadedException"


class DestroyedError(InvalidOperationError):
    """The object no longer exists."""

    wire_name = "ObjectDestroyedException"


class WrongSceneError(FlybridgeError):
    """The procedure is not available in this scene. A stream waits and does not end."""

    wire_name = ""


class CallError(FlybridgeError):
    """A call that names no procedure, or whose arguments do not fit it."""

    wire_name = ""


class DecodeError(FlybridgeError):
    """Bytes that are no value of the expected type. It fails the whole request."""

    wire_name = ""
