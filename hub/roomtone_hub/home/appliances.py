"""Whether a machine is at work, from a sensor whose value is a word.

The words are a device's own, so they do not follow the language of the room that asks.
"""

RUNNING = frozenset(
    """
    run running on active busy working wash washing rinse rinsing spin spinning drying cleaning
    printing heating cooking brewing läuft aktiv waschen spülen schleudern trocknen heizen
    """.split()  # noqa: SIM905
)
FINISHED = frozenset(
    """
    finished finish done complete completed end ended idle off stop stopped standby inactive ready
    fertig beendet ende aus bereit inaktiv
    """.split()  # noqa: SIM905
)


def says_running(value: object) -> bool | None:
    """None for any other word, such as "paused"."""
    word = str(value).lower()
    return word in RUNNING if word in RUNNING | FINISHED else None
