"""Clients from before kRPC 0.7, each in its own environment."""

import pytest
from krpc.schema import KRPC_pb2 as schema

from flybridge.rpc.wire import sized
from tests.rpc.servers import call, run_old_client


@pytest.mark.parametrize("version", ["0.4.8", "0.5.4", "0.6.0"])
def test_an_old_client_makes_calls_gets_nulls_and_reads_streams(ours, version):
    assert run_old_client(version, "old_client_script.py", ours).split() == ["served", version]


def test_an_old_client_is_shown_structs_as_tuples_and_defaults_that_are_never_empty(ours):
    with ours.raw(version=0) as raw:
        answer = raw.ask(call("GetServices", service="KRPC")).results[0].value
    services = schema.Services.FromString(answer).services
    assert "STRUCT" not in str(services) and not any(each.structs for each in services)
    procedures = {each.name: each for service in services for each in service.procedures}
    assert procedures["StructEcho"].return_type.code == schema.Type.TUPLE
    assert procedures["EmptyListDefault"].parameters[0].default_value == b"\x00"
    assert [each.name for each in procedures["AddStream"].parameters] == ["call", "start"]


def test_an_old_client_writes_null_as_a_zero_byte(ours):
    with ours.raw(version=0) as raw:
        for procedure in ("EchoNullableList", "EchoTestObject"):
            assert raw.ask(call(procedure, b"\x00")).results[0].value == b"\x00"
        nulls = b"\n" + sized(b"\x00")
        assert raw.ask(call("EchoListOfNullableObjects", nulls)).results[0].value == nulls
        assert raw.ask(call("EmptyListDefault", b"\x00")).results[0] == schema.ProcedureResult()
        null_number = call("EchoNullableInt")
        null_number.arguments.add(is_null=True)
        assert "needs kRPC 0.7" in raw.ask(null_number).results[0].error.description


def test_a_null_number_inside_a_functions_value_is_a_plain_error_for_an_old_client(ours):
    with ours.raw(version=0) as raw:

        def krpc(procedure, *values):
            return raw.ask(call(procedure, *values, service="KRPC")).results[0]

        null = krpc("Expression_static_ConstantNull", krpc("Type_static_Int").value).value
        error = krpc(
            "RunFunction", krpc("Expression_static_CreateList", b"\n" + sized(null)).value
        ).error
    assert "needs kRPC 0.7" in error.description and not error.stack_trace
