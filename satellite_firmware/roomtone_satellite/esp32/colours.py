"""The red, green and blue of the light, for each value of `Satellite.light`."""

COLOURS = {
    "idle": (0, 0, 0),
    "listening": (0, 30, 90),
    "thinking": (45, 0, 60),
    "speaking": (0, 45, 15),
    "ringing": (90, 60, 0),
    "call": (0, 90, 0),
    "muted": (12, 0, 0),
    "away": (12, 5, 0),
    "fault": (90, 0, 0),
}
