"""`python -m benchmarks NAME [--data DIR]` prints a table, then one line of JSON."""

import importlib
import sys

from roomtone.errors import Failure

NAMES = (
    *("reply_time", "own_link", "tab", "wake", "barge_in", "bell", "rooms", "tv", "idle"),
    *("esp32", "understanding", "history", "music", "web", "assistant", "recall"),
    *("research", "load", "chaos", "interfaces", "short_window", "hearing", "forgetting"),
    *("rescue", "household", "crowd_text", "intents", "sampled_intents", "intercom", "speakers"),
    "calendars",
    "services",
)


def main(arguments: list[str]) -> None:
    usage = f"Usage: python -m benchmarks {{{','.join(NAMES)}}} [--data DIR] [--help]"
    name = arguments[0] if arguments else ""
    if name in ("-h", "--help"):
        print(usage)
    elif name not in NAMES:
        sys.exit(usage)
    else:
        try:
            app = importlib.import_module(f"benchmarks.{name}").app
            app(arguments[1:], prog_name=f"python -m benchmarks {name}")
        except Failure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main(sys.argv[1:])
