import pytest
from pydantic import ValidationError

from roomtone_hub.config import Config
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room


def test_the_config_and_a_service_both_describe_a_room(tmp_path):
    loft = Floor("Loft", ("top",), 2)
    theirs = [Room("den", Floor("Cellar"), ("snug",)), Room("empty", loft)]
    Connection(tmp_path, HOME_ASSISTANT).save_rooms(theirs)
    config = Config(data_dir=tmp_path, room=[{"name": "Den", "floor": "loft", "aliases": ["cave"]}])
    assert House.from_config(config).layout == (Room("den", loft, ("cave", "snug")),)


def test_two_rooms_cannot_share_a_name():
    with pytest.raises(ValidationError, match='"Den" is listed twice'):
        Config(room=[{"name": "den"}, {"name": "study", "aliases": ["Den"]}])
