"""The fields of Pulumi's provider protocol that we read or write.

Protobuf keeps the fields that a message does not declare, so all others pass through as they are. Declaring
these few spares the plugin the SDK, which takes longer to import than all the rest.
"""

from __future__ import annotations

from typing import Any

from google._upb._message import SetAllowOversizeProtos
from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory, struct_pb2

SERVICE = "/pulumirpc.ResourceProvider/"
#: The calls that the plugin passes on without a look, since they write nothing. Any other that it has no
#: method for is answered as unimplemented, because it might be a new way to delete.
HARMLESS = frozenset({"Call", "GetMapping", "GetMappings", "List", "StreamInvoke"})
DIFF_NONE, DIFF_SOME = 1, 2
UPDATE, UPDATE_REPLACE = 4, 5
REPLACING, REMOVING = (1, 3, 5), (2, 3)
SEVERITIES = {"info": 1, "warning": 2, "error": 3}
#: No limit on a message's size, room for a partial state in an error, and no proxy on the way to loopback.
CHANNEL = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    # Each of these costs time in every call.
    ("grpc.enable_retries", 0),
    ("grpc.enable_channelz", 0),
    ("grpc.http2.bdp_probe", 0),
    ("grpc.max_metadata_size", 2**26),
    ("grpc.absolute_max_metadata_size", 2**26),
]

# Each field is name=number:type, with * for a list.
_MESSAGES = {
    "PluginInfo": "version=1:string",
    "ConfigureRequest": "args=2:Struct",
    "ConfigureResponse": "accept_secrets=1:bool",
    "InvokeRequest": "tok=1:string args=2:Struct",
    "InvokeResponse": "result=1:Struct",
    "CheckRequest": "urn=1:string olds=2:Struct news=3:Struct old_outputs=9:Struct",
    "CheckResponse": "inputs=1:Struct",
    "DiffRequest": "id=1:string urn=2:string olds=3:Struct news=4:Struct ignore=5:*string "
    "old_inputs=6:Struct",
    "PropertyDiff": "kind=1:int32",
    "Detail": "path=1:string diff=2:PropertyDiff",
    "DiffResponse": "replaces=1:*string delete_first=3:bool changes=4:int32 diffs=5:*string "
    "details=6:*Detail has_details=7:bool",
    "CreateRequest": "urn=1:string news=2:Struct timeout=3:double preview=4:bool",
    "CreateResponse": "id=1:string outputs=2:Struct",
    "ReadRequest": "id=1:string urn=2:string olds=3:Struct old_inputs=4:Struct",
    "ReadResponse": "id=1:string outputs=2:Struct inputs=3:Struct",
    "UpdateRequest": "id=1:string urn=2:string olds=3:Struct news=4:Struct timeout=5:double ignore=6:*string "
    "preview=7:bool old_inputs=8:Struct",
    "UpdateResponse": "outputs=1:Struct",
    "DeleteRequest": "id=1:string urn=2:string olds=3:Struct timeout=4:double old_inputs=5:Struct",
    "ErrorResourceInitFailed": "id=1:string outputs=2:Struct reasons=3:*string inputs=4:Struct",
    "Status": "code=1:int32 message=2:string details=3:*Any",
    "LogRequest": "severity=1:int32 message=2:string urn=3:string ephemeral=5:bool",
}


def _declare() -> dict[str, Any]:
    pool, Field = descriptor_pool.DescriptorPool(), descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="steady.proto", package="pulumirpc", syntax="proto3")
    for module in (any_pb2, struct_pb2):
        pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
        file.dependency.append(module.DESCRIPTOR.name)
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field, number, kind in (each.replace("=", ":").split(":") for each in fields.split()):
            label = Field.LABEL_REPEATED if kind.startswith("*") else Field.LABEL_OPTIONAL
            added, kind = message.field.add(name=field, number=int(number), label=label), kind.lstrip("*")
            if kind.islower():
                added.type = Field.Type.Value(f"TYPE_{kind.upper()}")
            else:
                added.type, added.type_name = (
                    Field.TYPE_MESSAGE,
                    kind if kind in _MESSAGES else f".google.protobuf.{kind}",
                )
    declared = pool.AddSerializedFile(file.SerializeToString()).message_types_by_name
    return {name: message_factory.GetMessageClass(declared[name]) for name in _MESSAGES}


# The real plugin's note on the raw state nests deeper than protobuf allows by default.
SetAllowOversizeProtos(True)
MESSAGES = _declare()


def replacing(reply: Any) -> list[str]:
    """Returns the paths for which a Diff's reply replaces the resource."""
    return [each.path for each in reply.details if each.diff.kind in REPLACING] or list(reply.replaces)
