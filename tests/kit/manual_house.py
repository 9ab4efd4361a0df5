"""The house that the manual's sentences are said in."""

from functools import cache
from tempfile import TemporaryDirectory

from roomtone_hub.config import Config
from roomtone_hub.config.language import Person
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room
from tests.kit.text_home import LIGHTS, dry

DEVICES = [
    Device("Robot", "hall", Kind.VACUUM),
    Device("Back Door", "kitchen", Kind.CONTACT, device_class="door"),
    Device("Car Battery", "", Kind.SENSOR, device_class="battery", unit="%"),
    Device("Dishwasher", "kitchen", Kind.BINARY_SENSOR, device_class="running"),
    Device("Max", "", Kind.PERSON),
]


@cache
def _responder():
    house = House(["office"], [*LIGHTS, *DEVICES])
    house.take_rooms("", [Room("kitchen", Floor("downstairs"))])
    house.people = (Person(name="Max", room="bedroom", groups=("kids",)),)
    mailbox = {"name": "Family", "address": "us@example.org", "imap": "localhost"}
    contact = {"name": "Gran", "address": "gran@example.org"}
    with TemporaryDirectory() as folder:
        settings = {"data_dir": folder, "timezone": "Europe/London"}
        return dry(house, config=Config(**settings, mailbox=[mailbox], contact=[contact]))


def steps_of(text):
    return _responder().plan(text, "kitchen").steps
