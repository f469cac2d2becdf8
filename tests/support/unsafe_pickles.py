"""Pickles and PyTorch files written by hand. The unsafe ones only echo or print a word."""

import bz2
import gzip
import io
import lzma
import pickle
import struct
import tarfile
import warnings
import zipfile
import zlib

COMMAND = "echo harmless"
CODE = "print('harmless')"


def text(value):
    return b"X" + struct.pack("<I", len(value.encode())) + value.encode()


def number(value):
    return b"J" + struct.pack("<i", value)


def blob(value):
    return b"B" + struct.pack("<I", len(value)) + value


def named(module, name):
    return f"c{module}\n{name}\n".encode()


def together(*parts):
    return b"(" + b"".join(parts) + b"t"


def call(module, name, *arguments):
    return named(module, name) + together(*arguments) + b"R"


def whole(body, protocol=2):
    return bytes([0x80, protocol]) + body + b"."


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


def zipped(members, method=zipfile.ZIP_STORED):
    out = io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(out, "w") as archive:
        warnings.simplefilter("ignore")  # a name may be there twice
        for name, contents in members:
            archive.writestr(zipfile.ZipInfo(name), contents, method)
    return out.getvalue()


def tarred(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, contents in members:
            entry = tarfile.TarInfo(name)
            entry.size = len(contents)
            archive.addfile(entry, io.BytesIO(contents))
    return out.getvalue()


def npy(kind, shape, contents):
    header = f"{{'descr': {kind!r}, 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + contents


def tensor(key, count, shape=None, strides=(1,), storage="FloatStorage"):
    reference = together(
        text("storage"), named("torch", storage), text(key), text("cpu"), number(count)
    )
    return call(
        "torch._utils",
        "_rebuild_tensor_v2",
        reference + b"Q",
        number(0),
        together(*map(number, shape or (count,))),
        together(*map(number, strides)),
        b"\x89",
        call("collections", "OrderedDict"),
    )


def state_dict(weights, **view):
    items = b"".join(
        text(name) + tensor(str(key), len(values) // 4, **view)
        for key, (name, values) in enumerate(weights.items())
    )
    return whole(call("collections", "OrderedDict") + b"(" + items + b"u")


def torch_members(data, storages=()):
    stored = [(f"model/data/{key}", values) for key, values in enumerate(storages)]
    return [("model/data.pkl", data), *stored, ("model/version", b"3\n")]


def torch_zip(weights, **view):
    return zipped(torch_members(state_dict(weights, **view), weights.values()))


def legacy(data, storages=()):
    head = [0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}]
    keys = pickle.dumps([str(key) for key in range(len(storages))], 2)
    stored = b"".join(struct.pack("<q", len(values) // 4) + values for values in storages)
    return b"".join(pickle.dumps(part, 2) for part in head) + data + keys + stored


def torch_legacy(weights):
    return legacy(state_dict(weights), weights.values())


def joblib_array(values):
    kind = call("numpy", "dtype", text("f4"), b"\x89\x88")
    kind += together(number(3), text("<"), b"NNN", number(-1), number(-1), number(0)) + b"b"
    state = text("shape") + together(number(len(values) // 4)) + text("dtype") + kind
    state += text("subclass") + named("numpy", "ndarray") + text("order") + text("C")
    state += text("numpy_array_alignment_bytes") + number(16)
    wrapper = named("joblib.numpy_pickle", "NumpyArrayWrapper") + b")\x81"
    return wrapper + b"}(" + state + b"ub\2\xff\xff" + values


def with_central_field(archive, offset, value):
    at = archive.index(b"PK\1\2") + offset
    return archive[:at] + value + archive[at + len(value) :]


def joblib_objects(inner):
    kind = call("numpy", "dtype", text("O8"), b"\x89\x88")
    kind += together(number(3), text("|"), b"NNN", number(-1), number(-1), number(63)) + b"b"
    state = text("shape") + together(number(1)) + text("dtype") + kind
    return named("joblib.numpy_pickle", "NumpyArrayWrapper") + b")\x81}(" + state + b"ub" + inner


class Echo:
    def __reduce__(self):
        return eval, (CODE,)


ECHO = call("os", "system", text(COMMAND))
PLAIN = whole(ECHO)
EMPTY = whole(b"}")
RUN = together(text(COMMAND)) + b"R"
CHECKPOINT = zipped(torch_members(PLAIN))
OBJECTS = npy("|O", (1,), PLAIN)
WEIGHTS = {"layer.weight": floats(1, 2, 3, 4), "layer.bias": floats(0.5)}

UNSAFE: dict[str, bytes] = {
    **{f"protocol{protocol}.pkl": pickle.dumps(Echo(), protocol) for protocol in range(6)},
    "system.pkl": PLAIN,
    "subprocess.pkl": whole(call("subprocess", "getoutput", text(COMMAND))),
    "timeit.pkl": whole(call("timeit", "timeit", text(CODE), text("pass"))),
    "pydoc.pkl": whole(call("pydoc", "locate", text("os.system")) + RUN),
    "getattr.pkl": whole(
        call("builtins", "getattr", call("builtins", "__import__", text("os")), text("system"))
        + RUN
    ),
    "dotted.pkl": whole(text("torch") + text("serialization.os.system") + b"\x93" + RUN, 4),
    "memo.pkl": whole(
        text("collections") + b"q\0" + text("os") + b"q\0" + text("system") + b"\x94000"
        b"h\0h\1" + text("OrderedDict") + b"0\x93" + RUN,
        4,
    ),
    "computed.pkl": whole(call("builtins", "str", text("os")) + text("system") + b"\x93" + RUN, 4),
    "escaped.pkl": b"V\\u006fs\nVsystem\n\x93" + RUN + b".",
    "inst.pkl": b"(" + text(COMMAND) + b"ios\nsystem\n.",
    "obj.pkl": b"(" + named("os", "system") + text(COMMAND) + b"o.",
    "extension.pkl": whole(b"\x82\1" + RUN),
    "patch.pkl": whole(named("argparse", "Namespace") + b"N}" + text("x") + b"Ns\x86b"),
    "second.pkl": EMPTY + PLAIN,
    "cut.pkl": PLAIN[:-1],
    "bad_opcode.pkl": whole(ECHO + b"\xff"),
    "embedded.pkl": whole(call("torch.storage", "_load_from_bytes", blob(legacy(PLAIN))), 3),
    "handed_over.pkl": whole(
        call(
            "torch._tensor",
            "_rebuild_from_type_v2",
            named("torch.storage", "_load_from_bytes"),
            named("torch", "Tensor"),
            together(blob(legacy(PLAIN))),
            b"}",
        ),
        3,
    ),
    "README.md": b"cos\nsystem\n(S'echo harmless'\ntR.",
    "checkpoint.pt": CHECKPOINT,
    "bad_checksum.pt": with_central_field(CHECKPOINT, 16, b"\1\2\3\4"),
    "encrypted_flag.pt": with_central_field(CHECKPOINT, 8, b"\1"),
    "two_names.pt": CHECKPOINT.replace(b"data.pkl", b"data.txt", 1),
    "no_directory.pt": CHECKPOINT[: CHECKPOINT.index(b"PK\1\2")],
    "duplicate.pt": zipped([("model/data.pkl", PLAIN), *torch_members(EMPTY)]),
    "extra_member.pt": zipped([*torch_members(EMPTY), ("model/notes.txt", PLAIN)]),
    "legacy.pt": legacy(PLAIN),
    "legacy_number.pt": PLAIN + legacy(EMPTY),
    "old_tar.pt": tarred([("sys_info", EMPTY), ("storages", PLAIN), ("pickle", EMPTY)]),
    "nan.pt": torch_zip({"layer.weight": floats(1, float("nan"))}),
    "objects.npy": OBJECTS,
    "objects.npz": zipped([("a.npy", OBJECTS)], zipfile.ZIP_DEFLATED),
    "after_array.joblib": whole(joblib_array(floats(1, 2)) + ECHO),
    "zlib.joblib": zlib.compress(PLAIN),
    "model.pkl.gz": gzip.compress(PLAIN, mtime=0),
    "model.pkl.bz2": bz2.compress(PLAIN),
    "model.pkl.xz": lzma.compress(PLAIN),
    "nested.zip": zipped([("inner.pt", CHECKPOINT)], zipfile.ZIP_BZIP2),
    "bundle.tar.gz": gzip.compress(tarred([("inner.pt", CHECKPOINT)]), mtime=0),
    "far_memo.gif": b"GIF89a\0\0\0r\0\0\2\0" + ECHO + b".",
    "empty_state.gif": b"GIF89a\0\0\0Nb" + ECHO + b".",
    "far_memo.txt": b"Np100000\ncbuiltins\nprint\n(Vharmless\ntR.",
    "beside_data.zip": zipped([("p/data.pkl", EMPTY), ("p/data/model.pt", CHECKPOINT)]),
    "behind_image.png": b"\x89PNG\r\n\x1a\n" + CHECKPOINT,
}

VALUES = {"a": [1, 2.5, None, True, -(2**70)], "b": ({1, 2}, b"\xff", "é", 1j, bytearray(b"x"))}
SAFE: dict[str, bytes] = {
    **{f"values{protocol}.pkl": pickle.dumps(VALUES, protocol) for protocol in range(6)},
    "weights.pt": torch_zip(WEIGHTS),
    "deflated.pt": zipped(
        torch_members(state_dict(WEIGHTS), WEIGHTS.values()), zipfile.ZIP_DEFLATED
    ),
    "legacy.pt": torch_legacy(WEIGHTS),
    "array.npy": npy("<f4", (2,), floats(1, 2)),
    "records.npy": npy([("a", "<f4", (2,)), ("b", "|u1")], (1,), floats(1, 2) + b"\0"),
    "arrays.npz": zipped([("a.npy", npy("<f4", (2,), floats(1, 2)))], zipfile.ZIP_DEFLATED),
    "array.joblib": zlib.compress(whole(joblib_array(floats(1, 2)))),
    "values.pkl.xz": lzma.compress(pickle.dumps(VALUES)),
    "bundle.tar": tarred([("weights.pt", torch_zip(WEIGHTS))]),
}
