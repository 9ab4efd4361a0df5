"""Runs the board's tests of its own parts, and shows each result as it comes."""

import json

from roomtone.errors import Failure
from roomtone.firmware import usb
from roomtone.logs import printable


def check_parts(port: str) -> None:
    passed: dict[str, bool] = {}

    def show(line: str) -> None:
        try:
            result = json.loads(line)
            part, ok, detail = str(result["part"]), bool(result["ok"]), result["detail"]
        except (ValueError, KeyError, TypeError):
            print(printable(line))
        else:
            passed[part] = ok
            print(printable(f"{'ok' if ok else 'FAILED':<8}{part}: {detail}"), flush=True)

    with usb.prompt(port) as board:
        if not board or not board.active_slot():
            raise Failure("This board has no firmware yet. Run `roomtone flash --room ROOM` first.")
        print("Testing the board. Keep quiet, listen for a tone, and watch the light.")
        board.check(show)
    if failed := [printable(part) for part, ok in passed.items() if not ok]:
        raise Failure(f"Failed: {', '.join(failed)}. The wiring is in hardware/esp32.md.")
