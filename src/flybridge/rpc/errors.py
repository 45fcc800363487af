"""The exceptions of the KRPC service, and how any error is named on the wire."""

from __future__ import annotations

from flybridge.core.errors import FlybridgeError, InvalidOperationError
from flybridge.rpc.declare import exception, type_mark


class CallError(FlybridgeError):
    """A call that names no procedure, or whose arguments or result do not fit it."""

    wire_name = ""


class DecodeError(FlybridgeError):
    """Bytes that are no value of the expected type. It fails the whole request."""

    wire_name = ""


@exception("KRPC", "ObjectNotLoadedException")
class NotLoadedError(InvalidOperationError):
    """The object exists but cannot be read just now. A stream waits for it and does not end."""


@exception("KRPC", "ObjectDestroyedException")
class DestroyedError(InvalidOperationError):
    """The object no longer exists."""


@exception("KRPC", "UnsupportedSceneException")
class WrongSceneError(InvalidOperationError):
    """The procedure is not available in this scene. A stream waits and does not end."""


@exception("KRPC", "StreamRemovedException")
class StreamRemovedError(FlybridgeError):
    """The server ended a stream, as it does for an event that has finished."""


@exception("KRPC", "Error")
class GeneralError(FlybridgeError):
    """An error that only its message describes."""


@exception("KRPC", "DivideByZeroException")
class DivideByZeroError(FlybridgeError):
    """The divisor of an integer division is zero."""


@exception("KRPC", "IndexOutOfRangeException")
class IndexRangeError(FlybridgeError):
    """An index lies outside its collection or string."""


@exception("KRPC", "KeyNotFoundException")
class KeyNotFoundError(FlybridgeError):
    """A dictionary lacks the key."""


@exception("KRPC", "NotSupportedException")
class NotSupportedError(FlybridgeError):
    """The operation is not supported."""


@exception("KRPC", "NullReferenceException")
class NullReferenceError(FlybridgeError):
    """A value is null where its type allows no null."""


@exception("KRPC", "OverflowException")
class NumberOverflowError(FlybridgeError):
    """A number does not fit its type."""


@exception("KRPC", "TimeoutException")
class TimedOutError(FlybridgeError):
    """An operation used up its time."""


# The errors of `core` reach these four by their `wire_name`; the classes declare them to clients.
@exception("KRPC", "InvalidOperationException")
class _InvalidOperation(FlybridgeError):
    """The present state forbids the call."""


@exception("KRPC", "ArgumentException")
class _Argument(FlybridgeError):
    """An argument is malformed."""


@exception("KRPC", "ArgumentNullException")
class _ArgumentNull(_Argument):
    """An argument is null and may not be."""


@exception("KRPC", "ArgumentOutOfRangeException")
class _ArgumentRange(_Argument):
    """An argument lies outside its range."""


# All that clients before 0.7 can name.
OLD_EXCEPTIONS = (_InvalidOperation, _Argument, _ArgumentNull, _ArgumentRange)
KRPC_EXCEPTIONS = (
    *OLD_EXCEPTIONS,
    NotLoadedError,
    DestroyedError,
    WrongSceneError,
    StreamRemovedError,
    GeneralError,
    DivideByZeroError,
    IndexRangeError,
    KeyNotFoundError,
    NotSupportedError,
    NullReferenceError,
    NumberOverflowError,
    TimedOutError,
)


def wire_identity(kind: type[BaseException]) -> tuple[str, str]:
    """The service and name under which clients know an error; both empty for a plain one."""
    if mark := type_mark(kind):
        return mark.service, mark.name
    if issubclass(kind, FlybridgeError) and kind.wire_name:
        return "KRPC", kind.wire_name
    return "", ""
