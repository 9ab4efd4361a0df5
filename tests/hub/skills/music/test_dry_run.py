from roomtone_hub.config import Config
from tests.kit.text_home import dry


def test_a_dry_run_only_says_what_it_would_look_for(tmp_path):
    config = Config(data_dir=tmp_path, timezone="Europe/London", music={"folder": tmp_path})
    responder = dry(config=config)

    def reply(text):
        return responder.foresee(responder.plan(text, "kitchen"))

    assert reply("play Abbey Road") == "Looking for Abbey Road."
    assert reply("resume the music") == reply("next song") == "I'm not playing any music."
