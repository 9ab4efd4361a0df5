"""The ESPHome component for pipes.h. ESPHome's own Python imports this."""

import esphome.codegen as cg
import esphome.config_validation as cv
from esphome.components import audio, media_player, microphone, speaker

AUTO_LOAD = ["microphone", "speaker", "media_player"]

pipes = cg.esphome_ns.namespace("pipes")
mono = audio.set_stream_limits(16, 16, 1, 1, 16_000, 16_000)


def _part(schema, name, base):
    return schema.extend({cv.GenerateID(): cv.declare_id(pipes.class_(name, base, cg.Component))})


def _with_limits(config):
    mono(config)
    return config


CONFIG_SCHEMA = cv.Schema(
    {
        cv.Required("microphone"): cv.All(
            _part(microphone.MICROPHONE_SCHEMA, "Microphone", microphone.Microphone), _with_limits
        ),
        cv.Required("speaker"): _part(speaker.SPEAKER_SCHEMA, "Speaker", speaker.Speaker),
        cv.Required("player"): media_player.media_player_schema(
            pipes.class_("Player", media_player.MediaPlayer, cg.Component)
        ),
    }
)


async def to_code(config):
    for part, register in (
        ("microphone", microphone.register_microphone),
        ("speaker", speaker.register_speaker),
        ("player", media_player.register_media_player),
    ):
        variable = cg.new_Pvariable(config[part]["id"])
        await cg.register_component(variable, config[part])
        await register(variable, config[part])
