"""Run by an old client's own Python: calls, nulls, defaults, errors, streams and events."""

import sys

import krpc

conn = krpc.connect("old", rpc_port=int(sys.argv[1]), stream_port=int(sys.argv[2]))
service = conn.test_service

assert service.add_multiple_values(0.5, 1, 2) == "3.5"
assert service.increment_dictionary({"a": 1}) == {"a": 2}
assert (
    conn.krpc.current_game_scene
    if hasattr(conn.krpc, "current_game_scene")
    else conn.krpc.game_scene
)
assert "old" in [client[1] for client in conn.krpc.clients]

jeb = service.create_test_object("jeb")
assert service.echo_test_object(None) is None
assert service.echo_test_object(jeb) == jeb
assert jeb.object_to_string(None) == "jebnull"
service.object_property = None
assert service.object_property is None
assert service.optional_arguments("x") == "xfoobarnull"
assert service.list_default() == [1, 2, 3]

for action, kind in [
    (service.throw_argument_exception, ValueError),
    (service.throw_custom_exception, service.CustomException),
]:
    try:
        action()
        raise AssertionError("nothing was raised")
    except kind:
        pass

# An old client drops an update that comes before it has registered the stream.
for number in range(100):
    assert conn.add_stream(service.int32_to_string, number)() == str(number)
assert conn.add_stream(service.int32_to_string, 0)() == "0"
assert conn.add_stream(service.echo_test_object, None)() is None
counter = conn.add_stream(service.counter, "old")
first = counter()
with counter.condition:
    counter.wait()
assert counter() > first

expression = conn.krpc.Expression
count = expression.call(conn.get_call(service.counter, "event"))
event = conn.krpc.add_event(expression.greater_than(count, expression.constant_int(5)))
for each in (event, service.on_timer(50)):
    with each.condition:
        each.wait()
assert service.counter("event") > 5

conn.close()
print("served", krpc.__version__)
