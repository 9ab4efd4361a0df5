"""Reading a TOML file that a person wrote, and saying what is wrong with its syntax."""

import io
import re
import tomllib
from pathlib import Path
from typing import Any

from roomtone_hub.support.errors import StartupError

MAX_FILE_BYTES = 1024 * 1024
MAX_KEY_PARTS = 32  # tomllib's memory grows with the square of their number
# An ESPHome device's key, or the password in an address, wherever it was put.
SECRET = re.compile(r"""[A-Za-z0-9+/]{43}=|(?<=\w:)(?!//)[^\s"']{1,200}(?=@)""")
_SETTING_A_KEY = re.compile(r"((?:key|password|token|secret)\W*?[=:]).*", re.IGNORECASE)
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(f"(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}")


class ConfigError(StartupError):
    """The message names the file, the key and the likely fix."""


def read_toml(file: Path) -> dict[str, Any]:
    return parse_toml(read_bounded(file), file)


def read_bounded(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}. Check the path.") from None


def parse_toml(content: bytes, file: Path) -> dict[str, Any]:
    if len(content) > MAX_FILE_BYTES:
        raise ConfigError(f"{file} is over {MAX_FILE_BYTES} bytes. Is it the config file?")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()  # as `read_text` does
        if _DEEP_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None
    except RecursionError:
        raise ConfigError(f"{file} nests too deeply. Is it the config file?") from None
    except ValueError as error:
        raise ConfigError(f"{file} is not valid TOML: {error}{_syntax_hint(text, error)}") from None


def _syntax_hint(text: str, error: ValueError) -> str:
    number = re.search(r"at line (\d+)", str(error))
    lines = text.rstrip("\n").split("\n")
    line = lines[min(int(number[1]), len(lines)) - 1] if number else lines[-1]
    if re.search("[\u2018\u2019\u201c\u201d\u201e]", line):
        cure = 'Replace the curly quotes with straight ones (").'
    elif odd := re.search(r"[^\S \t]|[\u200b-\u200f\ufeff]", line):
        cure = f"Remove the invisible character U+{ord(odd[0]):04X}."
    elif line.startswith("```"):
        cure = "Remove the lines of backticks that were pasted with it."
    elif "\x00" in line:
        cure = "Save the file again as UTF-8."
    elif "\\" in line:
        cure = "Put text that has a backslash in single quotes."
    elif "twice" in str(error) or "overwrite" in str(error):
        cure = "Set each key once. A heading that repeats has double brackets: [[satellite]]."
    else:
        cure = 'A setting looks like key = "text", key = 8720 or key = true.'
    line = SECRET.sub("...", _SETTING_A_KEY.sub(r"\1 ...", line))
    return f"\n    {line.strip()[:120]}\n{cure}"
