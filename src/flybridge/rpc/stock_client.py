"""Repairs to the stock client, which would keep every connection, and so its world, for ever.

It would also spend most of its time of connecting on spelling the same names again, on
parsing the same documentation and on compiling the same functions.
"""

from __future__ import annotations

import weakref
from collections import UserDict
from functools import cache, lru_cache
from typing import Any

from krpc import service, types, utils
from krpc.attributes import Attributes
from krpc.schema import KRPC_pb2 as schema

from flybridge.core.bytecode import evaluate

_REMEMBERING = {
    "snake_case": cache(utils.snake_case),
    "_member_name": cache(service._member_name),
    "_parse_documentation": cache(service._parse_documentation),
    "eval": evaluate,
}


def remember_names() -> None:
    vars(service).update(_REMEMBERING)


def leave_out_stubs(described: schema.Service, stubs: Any) -> None:
    """Drop the procedures that the stubs have, which the client would look through five times."""
    described.ParseFromString(_beyond_stubs(described.SerializeToString(), stubs.__class__))


@lru_cache(maxsize=16)
def _beyond_stubs(description: bytes, stubs: Any) -> bytes:
    described = schema.Service.FromString(description)
    lacking = [
        each
        for each in described.procedures
        if Attributes.is_a_class_member(name := each.name)
        and service._stub_is_missing(
            stubs._classes, Attributes.get_class_name(name), Attributes.get_class_member_name(name)
        )
    ]
    del described.procedures[:]
    described.procedures.extend(lacking)
    return described.SerializeToString()


def let_client_own_its_classes(client: Any) -> None:
    """Call it before the client is built.

    The stock client keeps each connection's classes in a table that is weak in its key, the
    connection. But those classes refer to the connection, so no entry would ever go.
    """
    client._classes = UserDict()
    types._wrapped_subclasses[client] = weakref.proxy(client._classes)  # type: ignore[assignment]


def bind_static_methods_per_client() -> None:
    """Keep a call such as `frame.create_relative(...)` from tying its class to one connection."""

    def get(method: Any, instance: Any, owner: Any = None) -> Any:
        if instance is not None and not hasattr(owner, "_client"):
            owner = types._wrapped_subclass(instance._client, owner)
        return stock(method, instance, owner)

    stock = types.StaticMethod.__get__
    if stock.__module__ != __name__:
        types.StaticMethod.__get__ = get  # type: ignore[method-assign,assignment]
