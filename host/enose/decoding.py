"""A user's file as text, however an editor saved it."""

import codecs


def decoded_text(content: bytes) -> str:
    """The text of UTF-8, UTF-16 or a Western code page, with plain line ends."""
    if content.removeprefix(codecs.BOM_UTF8).isascii():
        text = content.decode("utf-8-sig")
    else:
        from bs4.dammit import UnicodeDammit  # slow to import

        encodings = ["utf-8", "windows-1252", "latin-1"]  # in this order, after a byte order mark
        text = UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""
    if "\r" in text:  # far quicker than the searches that it spares
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text
