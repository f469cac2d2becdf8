"""Shows a value in each form that it has, as the fields of E2B's Result."""

from __future__ import annotations

import binascii
import io
from contextlib import suppress
from typing import Any

from .plain import MOST_VALUES, is_a, plain
from .wire import LARGEST_MESSAGE, encode, wire

FIELDS = {
    "text/plain": "text",
    "text/html": "html",
    "text/markdown": "markdown",
    "text/latex": "latex",
    "image/svg+xml": "svg",
    "image/png": "png",
    "image/jpeg": "jpeg",
    "application/pdf": "pdf",
    "application/json": "json",
    "application/javascript": "javascript",
}
BINARY_FIELDS = ("png", "jpeg", "pdf")


def as_text(content: object, is_binary: bool) -> object:
    if not isinstance(content, bytes):
        return content
    if is_binary:
        return binascii.b2a_base64(content, newline=False).decode()
    return content.decode(errors="replace")


def from_bundle(bundle: dict[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for kind, content in bundle.items():
        field = FIELDS.get(kind)
        with suppress(Exception):
            content = plain(as_text(content, field is None or field in BINARY_FIELDS))
            if field is None:
                result.setdefault("extra", {})[str(kind)] = content
            elif isinstance(content, str) or (field == "json" and content is not None):
                result[field] = content
    return result


def offered(value: object, form: str, **options: None) -> Any:
    """A form that fails is left out. The type is asked, since a mock claims to have them all."""
    with suppress(Exception):
        if hasattr(type(value), f"_repr_{form}_"):
            content = getattr(value, f"_repr_{form}_")(**options)
            return content[0] if isinstance(content, tuple) else content  # with metadata
    return None


def own_forms(value: object) -> dict[str, Any]:
    bundle = offered(value, "mimebundle", include=None, exclude=None)
    bundle = dict(bundle) if isinstance(bundle, dict) else {}
    for kind, field in FIELDS.items():
        if kind not in bundle and field != "text":
            bundle[kind] = offered(value, field)
    return from_bundle(bundle)


def picture_forms(image: Any) -> dict[str, Any]:
    file = io.BytesIO()
    fits_png = image.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
    (image if fits_png else image.convert("RGB")).save(file, "PNG")
    return from_bundle({"image/png": file.getvalue()})


def data_forms(value: Any) -> dict[str, Any]:
    with suppress(Exception):
        if isinstance(value, (dict, list)):
            return {"json": plain(value)}
        if is_a(value, "pandas", "DataFrame") and value.size <= MOST_VALUES:
            return {"data": plain({name: column.tolist() for name, column in value.items()})}
    return {}


def forms_of(value: object) -> dict[str, Any]:
    if is_a(value, "matplotlib.figure", "Figure"):
        from .figures import figure_forms

        forms = figure_forms(value)
    elif is_a(value, "PIL.Image", "Image"):
        forms = picture_forms(value)
    else:
        forms = {**data_forms(value), **own_forms(value)}
    if "text" not in forms:
        forms["text"] = value if type(value) is str else repr(value)
    return forms


def send_result(forms: dict[str, Any], is_main: bool = False) -> None:
    result = {"type": "result", "is_main_result": is_main, **forms}
    message = encode(result)
    if len(message) > LARGEST_MESSAGE:
        message = encode({k: v for k, v in result.items() if k not in ("data", "json", "chart")})
    wire.send(message[: LARGEST_MESSAGE + 1])  # enough for the server to refuse it


def display(*values: Any, raw: bool = False, **_: object) -> None:
    """Adds each value to the cell's results. With `raw`, each maps MIME types to contents."""
    for value in values:
        send_result(from_bundle(value) if raw else forms_of(value))
