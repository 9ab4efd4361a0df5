"""A private PulseAudio with two null sinks: the room's air, and what the speaker plays into."""

import asyncio
import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.kit.toy_hub import until

# Only these devices exist for the satellite.
ALSA = """
pcm.default { type pulse }
pcm.desk_microphone { type pulse; device air.monitor }
pcm.desk_speaker { type pulse; device out }
pcm.loop_speaker { type pulse; device air }
"""


class Pulse(contextlib.AsyncExitStack):
    async def __aenter__(self):
        # Not under pytest's folder, which is too long for a socket's path.
        self.folder = folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        (folder / "alsa.conf").write_text(ALSA)
        (folder / "client.conf").write_text("autospawn = no\n")
        self.env = os.environ | {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_CLIENTCONFIG": f"{folder}/client.conf",
            "PULSE_COOKIE": f"{folder}/cookie",
            "PULSE_RUNTIME_PATH": f"{folder}/run",
            "PULSE_STATE_PATH": f"{folder}/state",
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
            "XDG_CONFIG_HOME": f"{folder}/config",
        }
        await self.start()
        return self

    async def start(self):
        socket = self.folder / "socket"
        socket.unlink(missing_ok=True)
        self._daemon = await self.spawn(
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--log-target=null"),
            *("--realtime=no", "--high-priority=no"),
            "--load=module-null-sink sink_name=air rate=48000 norewinds=1",
            "--load=module-null-sink sink_name=out rate=44100 norewinds=1",
            f"--load=module-native-protocol-unix auth-anonymous=1 socket={socket}",
        )
        await until(socket.exists)

    async def stop(self):
        await _end(self._daemon)

    async def spawn(self, *command, **options):
        process = await asyncio.create_subprocess_exec(*command, env=self.env, **options)
        self.push_async_callback(_end, process)
        return process

    async def roomtone(self, *arguments, program=("-m", "roomtone")):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return await self.spawn(sys.executable, *program, *arguments, **pipes)

    async def say(self, samples):
        hiss = np.random.default_rng(0).integers(-20, 20, len(samples) + 40_000)
        sound = (np.pad(samples, (32_000, 8000)) + hiss).astype("<i2")
        player = await self.spawn(*_pacat("--playback", "air"), stdin=subprocess.PIPE)
        await player.communicate(sound.tobytes())

    async def record(self, seconds, play):
        """`play` is called once the recorder is running."""
        recorder = await self.spawn(*_pacat("--record", "out.monitor"), stdout=subprocess.PIPE)
        await recorder.stdout.readexactly(2)
        play()
        sound = await recorder.stdout.readexactly(2 * round(16_000 * seconds))
        await _end(recorder)
        return np.frombuffer(sound, "<i2")


async def read_until(process, text):
    output = ""
    while text not in output:
        line = await process.stdout.readline()
        assert line, output
        output += line.decode()
    return output


def _pacat(direction, device):
    return "pacat", direction, "-d", device, "--rate=16000", "--channels=1", "--latency-msec=100"


async def _end(process):
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    await process.communicate()
