"""Reading the escapes that Excel, HL7 v2 and JSON leave in a note. Each has a form that nobody types.

The patterns start with a plain character, which lets a search skip to it.
"""

import re

# Excel escapes control characters alone. Each further pass through a workbook escapes the first underscore.
_EXCEL_ESCAPE = re.compile(r"(?i)_(?:x005F_){0,9}x(00[01][0-9A-F]|0020|005F|007F)_")

_HL7_COMMAND = r"\.(?i:br|ce|fi|nf|(?:sp|sk|in|ti) ?[+-]?[0-9]{0,3})"
_HL7_BYTES = r"X(?:[0-9A-Fa-f]{2}){1,500}"
_HL7_CHARACTER_SET = r"C[0-9A-F]{4}|M[0-9A-F]{4,6}"
# Clinicians write M\R\G and E\N\T, so a note must have one of these for its escapes to be read.
_SIGN_OF_HL7 = re.compile(
    rf"\\(?:(?:{_HL7_COMMAND}|{_HL7_BYTES}|T)\\"
    r"|H\\[^\\]*\\N\\"
    r"|(?<!\b[A-Za-z]\\)[EFRS]\\"
    r"|[EFRS]\\(?![A-Za-z]\b))"
)
_HL7_ESCAPE = re.compile(
    rf"(?P<bytes>(?:\\{_HL7_BYTES}\\){{1,500}})|\\(?P<name>{_HL7_COMMAND}|[EFHNRST]|{_HL7_CHARACTER_SET})\\"
)
_HL7_DELIMITERS = {"E": "\\", "F": "|", "R": "~", "S": "^", "T": "&"}
_HL7_LINE_ENDS = (".br", ".sp", ".ce")

_CHARACTER_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|(?<=[A-Za-z]\\)'(?=[A-Za-z]))")


def read_excel_escapes(text: str) -> str:
    """`text` with a carriage return for `_x000D_`, and so on."""
    return _EXCEL_ESCAPE.sub(_excel_character, text)


def read_hl7_escapes(text: str) -> str:
    r"""`text` with a line break for `\.br\`, an ampersand for `\T\`, and so on."""
    if not _SIGN_OF_HL7.search(text):
        return text
    return _HL7_ESCAPE.sub(_hl7_text, text)


def read_character_escapes(text: str) -> str:
    r"""`text` with the characters that JSON writes as `\u2019`, and with the apostrophe of MySQL's `doesn\'t`."""
    unescaped, n_escapes = _CHARACTER_ESCAPE.subn(_escaped_character, text)
    return join_surrogates(unescaped) if n_escapes else text


def join_surrogates(text: str) -> str:
    """`text` with one character for each pair of UTF-16 halves, as which RTF and JSON write a rare one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _excel_character(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character in "\t\n\r_" else " "


def _hl7_text(escape: re.Match[str]) -> str:
    if escape["bytes"]:
        return _hl7_characters(bytes.fromhex(re.sub(r"[\\X]", "", escape["bytes"])))
    name = escape["name"]
    if name.lower().startswith(_HL7_LINE_ENDS):
        return "\n"
    if name.startswith("."):
        return " "
    return _HL7_DELIMITERS.get(name, "")  # highlighting can start within a word


def _hl7_characters(encoded: bytes) -> str:
    # The message's header named the encoding, and is gone. In UTF-8 only ASCII has a single byte.
    return encoded.decode("cp1252" if len(encoded) == 1 else "utf-8", "replace")


def _escaped_character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else "'"
