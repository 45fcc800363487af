"""Server-side functions: kRPC's `Expression` and `Type`.

A client builds a function one node at a time. Each constructor checks its operands' types and
wraps their closures in one of its own, so a finished tree is already compiled. Nothing that a
client sends becomes Python text or an attribute's name: a function reaches only the operations
here and the declared procedures.
"""
