"""Programs that must not outlive the one that started them, even if it is killed."""

import shutil


def die_with_parent(program: str) -> list[str]:
    """Return the start of its command line. Only Linux has the means."""
    return ["setpriv", "--pdeathsig", "TERM", program] if shutil.which("setpriv") else [program]
