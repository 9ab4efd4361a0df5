"""The log of a command that keeps running: one line an event, on standard error."""

import logging

OUR_PACKAGES = (
    "roomtone",
    "roomtone_hub",
    "roomtone_satellite",
    "roomtone_sim",
    "roomtone_protocols",
    "roomtone_models",
)

_HARMLESS = "\n\t\u00a0\u202f\u200c\u200d"  # emoji and some scripts need the joiners


def printable(text: str) -> str:
    """Show others' words on one line, and never let them steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def printable_lines(text: str) -> str:
    """The same, but with its line breaks and tabs."""
    return "".join(
        each if each in _HARMLESS else printable(each) for each in text.replace("\r", "")
    )


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return f"{self.formatTime(record, '%b %d %H:%M:%S')}  {level}{printable(record.message)}"


def start_logging(level: int = logging.INFO) -> None:
    """Log our own events from `level` up, and the libraries' warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    for package in OUR_PACKAGES:
        logging.getLogger(package).setLevel(level)
