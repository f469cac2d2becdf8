"""Small model files, safe and unsafe, built byte by byte. Payloads only echo; none is loaded."""

import base64
import json
import marshal
import struct

FLOATS = struct.pack("<4f", 1, 2, 3, 4)
WITH_NAN = struct.pack("<4f", 1, float("nan"), 3, 4)
NOWHERE = 2**64 - 1


def as_json(value):
    return json.dumps(value).encode()


def padded(data, unit):
    return data + bytes(-len(data) % unit)


def entry(start=0, end=16, shape=(2, 2), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


def safetensors(header, data=FLOATS):
    text = header if isinstance(header, bytes) else as_json(header)
    return struct.pack("<Q", len(text)) + text + data


def gguf_text(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()


def gguf(metadata=(), tensors=(("w", (8,), 0, 0),), data=FLOATS * 2, version=3):
    """Metadata pairs a key with text or an encoded value. A tensor is name, shape, type, offset."""
    out = b"GGUF" + struct.pack("<IQQ", version, len(tensors), len(metadata))
    for key, value in metadata:
        encoded = value if isinstance(value, bytes) else struct.pack("<I", 8) + gguf_text(value)
        out += gguf_text(key) + encoded
    for name, shape, kind, offset in tensors:
        out += gguf_text(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, kind, offset)
    return padded(out, 32) + data


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def onnx_node(operator, domain="", attribute=None):
    inner = field(5, field(1, "value") + attribute) if attribute else b""
    return field(2, "y") + field(4, operator) + field(7, domain) + inner


def onnx_tensor(data=FLOATS, location=None):
    head = field(1, 4) + field(2, 1) + field(8, "w")
    if location is None:
        return head + field(9, data)
    return head + field(13, field(1, "location") + field(2, location)) + field(14, 1)


def onnx(node=None, tensor=None, more=b""):
    graph = field(1, node or onnx_node("Relu")) + field(5, tensor or onnx_tensor())
    return field(1, 8) + field(7, graph) + more + field(8, field(2, 17))


def hdf5_object(messages):
    """A version 2 header. Its checksum is left as zero."""
    body = b"".join(struct.pack("<BHB", kind, len(data), 0) + data for kind, data in messages)
    return b"OHDR\2\2" + struct.pack("<I", len(body)) + body + bytes(4)


def hdf5(config=None, data=FLOATS, links=(), layout=None, more=()):
    """One dataset, w, in the root group. `more` are further messages of that dataset."""
    start = 48 + len(data)
    dataset = hdf5_object(
        [
            (1, struct.pack("<4BQ", 2, 1, 0, 1, len(data) // 4)),
            (3, struct.pack("<4BIHH4BI", 0x11, 0x20, 31, 0, 4, 0, 32, 23, 8, 0, 23, 127)),
            (8, layout or struct.pack("<BBQQ", 3, 1, 48, len(data))),
            *more,
        ]
    )
    messages = [(2, struct.pack("<HQQ", 0, NOWHERE, NOWHERE))]
    messages += [(6, link) for link in (b"\1\0\1w" + struct.pack("<Q", start), *links)]
    if config:
        head = struct.pack("<BBHHH", 2, 0, 13, 8, 4) + b"model_config\0"
        messages.append((12, head + struct.pack("<II4B", 0x13, len(config), 2, 0, 0, 0) + config))
    body = data + dataset + hdf5_object(messages)
    places = struct.pack("<4QI", 0, NOWHERE, 48 + len(body), start + len(dataset), 0)
    return b"\x89HDF\r\n\x1a\n\2\x08\x08\0" + places + body


def keras(class_name="Dense", module="keras.layers", registered_name=None, **config):
    layer = {"module": module, "class_name": class_name, "registered_name": registered_name}
    layer |= {"config": {"name": "only", **config}, "inbound_nodes": []}
    return as_json({"module": "keras", "class_name": "Sequential", "config": {"layers": [layer]}})


CHAT = """{#- Prose may speak of __class__, import os and lipsum. -#}
{%- macro describe(spec) -%}
  {%- for key in spec if key not in ['name'] %}{{ key }}: {{ spec[key] | tojson }}{% endfor -%}
{%- endmacro -%}
{%- set state = namespace(last=messages | length - 1) -%}
{{ bos_token }}Call functions such as __init__ or self.run().
{%- for tool in tools | selectattr('type', 'equalto', 'function') %}{{ describe(tool) }}{% endfor %}
{%- for message in messages[1:] %}
  {%- if messages[loop.index0 + 1] is defined and messages[state.last].role != 'tool' %}
    {{- '<|' + message['role'] + '|>\\n' ~ message.content.strip() ~ "}} use __main__" }}
  {%- endif %}
{%- endfor %}{% raw %}{{ shown.__as_text__ }}{% endraw %}"""
ESCAPE = "{{ cycler.__init__.__globals__.os.popen('echo hello').read() }}"
LAMBDA = base64.b64encode(marshal.dumps(compile("print('hello')", "x", "eval"))).decode()
WORDS = struct.pack("<IIQ", 9, 8, 2) + gguf_text("__class__") + gguf_text("{{")

SAFE = {
    "plain.safetensors": safetensors({"__metadata__": {"format": "pt"}, "w": entry()}),
    "scalar.safetensors": safetensors({"a": entry(0, 4, ()), "b": entry(4, 4, (0,))}, FLOATS[:4]),
    "chat.gguf": gguf([("tokenizer.chat_template", CHAT), ("tokenizer.ggml.tokens", WORDS)]),
    "older.gguf": gguf(version=2),
    "quantised.gguf": gguf(tensors=[("w", (32,), 8, 0)], data=b"\0\x3c" + b"\xff" * 32),
    "chat.jinja": CHAT.encode(),
    "chat_config.json": as_json({"chat_template": [{"name": "default", "template": CHAT}]}),
    "vocabulary.json": as_json({"auto_map": 1, "_target_": 2, "\0": 3, "\ud800": float("nan")}),
    "plain.modules.json": as_json([{"path": "", "type": "sentence_transformers.models.Pooling"}]),
    "PLAIN.INDEX.JSON": as_json({"weight_map": {"w": "model-00001-of-00002.safetensors"}}),
    "dense.json": keras(),
    "plain.yaml": b"size: &size [1, 2]\nagain: *size\nnote: _target_\ntrust_remote_code: false\n",
    "dense.h5": hdf5(keras()),
    "plain.onnx": onnx(),
    "fused.onnx": onnx(onnx_node("Attention", "com.microsoft"), onnx_tensor(location="w.data")),
    "function.onnx": onnx(
        onnx_node("Mine", "own"), more=field(25, field(1, "Mine") + field(10, "own"))
    ),
}

UNSAFE = {
    "nan.safetensors": safetensors({"w": entry()}, WITH_NAN),
    "template.gguf": gguf([("tokenizer.chat_template", ESCAPE)]),
    "named_template.gguf": gguf(
        [("tokenizer.chat_template", CHAT), ("tokenizer.chat_template.rag", ESCAPE)]
    ),
    "nan_scale.gguf": gguf(tensors=[("w", (32,), 8, 0)], data=b"\0\x7e" + bytes(32)),
    "escaped.jinja": b"{{ messages | attr('\\x5f\\x5fcla' ~ 'ss\\137\\u005f') }}",
    "include.jinja": b"{% include 'hello.txt' %}",
    "tokenizer_config.json": as_json({"chat_template": ESCAPE}),
    "auto_map.json": as_json({"auto_map": {"AutoModel": "someone/else--hello.Model"}}),
    "pipeline.json": as_json({"custom_pipelines": {"greet": {"impl": "hello.Pipeline"}}}),
    "remote_code.json": as_json({"model_args": {"trust_remote_code": True}}),
    "modules.json": as_json([{"path": "", "type": "hello.Module"}]),
    "shards.index.json": as_json({"weight_map": {"w": "../hello.bin"}}),
    "hydra.yaml": b"model:\n  _target_: os.system\n  command: echo hello\n",
    "python_tag.yaml": b"model: !!python/object/apply:os.system [echo hello]\n",
    "keras_module.json": keras("Popen", "subprocess", args="echo hello"),
    "keras_get_file.json": keras("get_file", "keras.utils", origin="hello.txt"),
    "keras_saved_model.json": keras("TFSMLayer", filepath="hello"),
    "keras_torch.json": keras("TorchModuleWrapper"),
    "lambda.h5": hdf5(keras("Lambda", None, function=[LAMBDA, None, None])),
    "external_link.h5": hdf5(links=[b"\1\x08\x40\1x\x0c\0\0hello.h5\0/\0"]),
    "virtual.h5": hdf5(layout=struct.pack("<BBQI", 4, 3, NOWHERE, 0)),
    "python_operator.onnx": onnx(onnx_node("PyOp", "ai.onnx.contrib")),
    "subgraph.onnx": onnx(
        onnx_node("If", "", field(6, field(1, onnx_node("PythonOp", "com.microsoft"))))
    ),
    "external_data.onnx": onnx(tensor=onnx_tensor(location="weights/../../hello.txt")),
}
