"""Run inside a network namespace: the hub passes words to Home Assistant's agent, or holds them."""

import asyncio
import socket
import sys
from pathlib import Path

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.connectors.home_assistant.agent import AGENT_ID
from roomtone_hub.connectors.home_assistant.socket import Socket
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection, Login
from roomtone_hub.understanding.plan import Completeness, Plan
from tests.kit.quiet_hub import EMPTY_HOUSE, quiet_hub
from tests.peers.home_assistant import URL, HomeAssistant, eventually, start
from tests.peers.home_assistant_devices import expose, until

LOCK, LAMP, PLUG = "lock.front_door", "light.bed_light", "switch.decorative_lights"
UNLOCK = f"[{{ action: lock.unlock, target: {{ entity_id: {LOCK} }} }}]"
HASS_CONFIG = f"""
homeassistant:
  time_zone: UTC
demo:
conversation:
  intents:
    Sesame: [open sesame]
intent_script:
  Sesame: {{ action: {UNLOCK} }}
script:
  butler: {{ alias: Butler, sequence: {UNLOCK} }}
automation:
  - triggers: [{{ trigger: conversation, command: [mellon, activate the decorative lights] }}]
    actions: {UNLOCK}
"""
HOUSE = f"""{EMPTY_HOUSE}
home_assistant.fallback = true
device = [
    {{ name = "Front Door", may_open = true }},
    {{ name = "Decorative Lights", confirm = true }},
]
"""


async def converse(hub, admin, state):
    asker = Asker("snug", "typed")

    async def missed(text):
        """As if no skill knew the words, which many of these do."""
        plan = Plan(text, "snug", (), Completeness.CLOSED, "none", "")
        reply = await hub.responder.runner.run(await hub.responder.second_try(plan, asker))
        print(f"{text} -> {reply.text}")
        return reply.text

    await admin.call("conversation/prepare", language="en")
    await until(lambda: hub.house.lights and hub.house.state(hub.house.lights[0]).reachable)
    assert "Turned on" in await missed("turn on the bed light")
    assert state(LAMP) == "on"
    assert "Yes" in await missed("is the front door locked")
    assert "Shall I" in await missed("turn off the decorative lights")
    assert state(PLUG) == "on"
    await hub.responder.ask("yes", "snug")
    assert state(PLUG) == "off"

    for text in ("turn off the front door", "unlock the front door", "run the butler script"):
        assert "Turned" not in (reply := await missed(text))
        assert "could open a door" in reply or "didn't understand" in reply
    for text in ("mellon", "open sesame", "activate the decorative lights"):
        assert "can't tell what it would do" in await missed(text)
    assert "can't tell" in (await hub.responder.ask("mellon", "snug")).reply
    for text in ("front door, unlock it now would you", "turn on the kitchen lights", "mumble"):
        assert "didn't understand" in await missed(text)
    assert state(LOCK) == "locked"

    # The danger is real.
    await admin.call("conversation/process", text="mellon", agent_id=AGENT_ID)
    await until(lambda: state(LOCK) != "locked")


async def scenario(folder, home_assistant):
    login = Login(address=URL, secret=home_assistant.http.headers["Authorization"].split()[1])
    async with Socket.open(login) as admin:
        await expose(admin, [one["entity_id"] for one in await admin.call("get_states")], False)
        await expose(admin, [LOCK, LAMP, PLUG, "script.butler"], True)
        store_pin(folder / "data", "4821")
        Connection(folder / "data", HOME_ASSISTANT).save_login(login)
        async with quiet_hub(folder, HOUSE) as hub:
            get = home_assistant.get
            await converse(hub, admin, lambda key: get(f"/api/states/{key}").json()["state"])


def main(hass, folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs its own namespace"
    (folder / "configuration.yaml").write_text(HASS_CONFIG)
    start(folder / "hass.log", hass, "--config", folder, "--skip-pip")
    home_assistant = HomeAssistant()
    home_assistant.sign_up()
    for entity in (LOCK, LAMP, PLUG, "script.butler"):
        eventually(lambda entity=entity: home_assistant.get(f"/api/states/{entity}"))
    asyncio.run(scenario(folder, home_assistant))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
