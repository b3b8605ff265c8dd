"""Turn the bytes of a user's file into text."""

from gaussrisk.errors import InputError

# What editors and spreadsheets save. Offered every encoding, the library misreads short files.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1252"


def decode(content: bytes, name: str, notes: list[str] | None = None) -> str:
    """Return the text of the file called `name`, and note an encoding that it cannot confirm."""
    from chardet import detect  # jobs that read no file need not load it

    found = detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS.split())
    encoding = found["encoding"] or "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError(
            f"{name} is binary or damaged, or is not text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as text in UTF-8."
        )
    if encoding.endswith("1252") and not text.isascii() and notes is not None:
        notes.append(f"Read {name} as Windows-1252. If names look wrong, save it as UTF-8.")
    return text.lstrip("\ufeff").removesuffix("\x1a")  # DOS ends a file with Ctrl-Z
