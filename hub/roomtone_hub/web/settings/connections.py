"""Routes to connect the services whose keys are kept in the data folder.

Each takes its secret anew, so a saved one is never sent to an address that was just typed.
"""

from typing import TYPE_CHECKING, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field, SecretStr

from roomtone_hub.config.fields import Section
from roomtone_hub.home.connections import Login
from roomtone_hub.language.language import Language
from roomtone_hub.llm.llm import stays_home
from roomtone_hub.settings.connecting import devices, llm, spotify
from roomtone_hub.settings.refusals import Outdated
from roomtone_hub.web.settings.routes import REFUSALS, SettingsChanged, SettingsView

if TYPE_CHECKING:
    from roomtone_hub.connectors.spotify.account import OAuthFlow


class Bridge(Section):
    address: str = Field("", description="Without one, the network is searched.")


class HomeAssistantLogin(Section):
    address: str
    token: SecretStr


class LlmServer(Section):
    url: str = Field("", description="Without one, the usual servers on the hub are tried.")
    key: SecretStr = SecretStr("")

    def settings(self) -> dict[str, object]:
        return {"key": key} if (key := self.key.get_secret_value().strip()) else {}


class LlmModel(LlmServer):
    url: str
    name: str


class OfferedModel(BaseModel):
    url: str
    name: str
    stays_home: bool


class SpotifyApp(Section):
    client_id: str


class SpotifyAnswer(Section):
    address: SecretStr = Field(description="Where Spotify sent the browser.")


def connection_routes(view: SettingsView, language: Language) -> APIRouter:
    routes = APIRouter(prefix="/settings", responses=REFUSALS)
    sign_in: OAuthFlow | None = None

    @routes.put("/connections/hue")
    async def connect_hue(wanted: Bridge) -> SettingsChanged:
        """Pair with a Hue bridge, whose button must be pressed within a minute."""
        config = view.settings.config
        bridge = await devices.find_bridge(config, wanted.address, example="192.168.1.20")
        change, _ = await devices.pair_bridge(config.data_dir, *bridge)
        return await view.apply(change)

    @routes.put("/connections/home-assistant")
    async def connect_home_assistant(wanted: HomeAssistantLogin) -> SettingsChanged:
        """Use the entities that a Home Assistant exposes to Assist."""
        address, token = devices.home_assistant_at(wanted.address), wanted.token.get_secret_value()
        login = Login(address=address, secret=token.strip())
        change, _ = await devices.sign_in_to_home_assistant(view.settings.config.data_dir, login)
        return await view.apply(change)

    @routes.post("/llm-models")
    async def find_models(wanted: LlmServer) -> list[OfferedModel]:
        """List a server's chat models."""
        offered = await llm.offered_models(wanted.url, wanted.settings())
        return [OfferedModel(url=x.url, name=x.name, stays_home=stays_home(x)) for x in offered]

    @routes.put("/connections/llm")
    async def connect_llm(wanted: LlmModel) -> SettingsChanged:
        """Check a model, and save it."""
        model = llm.model_at(wanted.url, wanted.name, wanted.settings())
        return await view.apply(await llm.try_model(view.settings.config, model, language))

    @routes.get("/spotify-sign-in")
    async def spotify_advice() -> dict[str, list[str]]:
        """Give what to know before signing in to Spotify."""
        return {"advice": [*spotify.CAVEATS, spotify.how_to_make_an_app()]}

    @routes.post("/spotify-sign-in")
    async def begin_spotify(wanted: SpotifyApp) -> dict[str, str]:
        """Give the address at which the owner agrees."""
        nonlocal sign_in
        sign_in = spotify.begin_sign_in(wanted.client_id)
        return {"address": sign_in.address}

    @routes.put("/connections/spotify")
    async def connect_spotify(wanted: SpotifyAnswer) -> SettingsChanged:
        """Finish signing in to Spotify."""
        if not sign_in:
            raise Outdated("That sign-in has lapsed. Begin it again.")
        pasted = wanted.address.get_secret_value()
        return await view.apply(
            await spotify.finish_sign_in(view.settings.config, sign_in, pasted, language)
        )

    @routes.delete("/connections/{service}")
    async def disconnect(
        service: Literal["hue", "home-assistant", "llm", "spotify"],
    ) -> SettingsChanged:
        """Forget a service's key, and its devices."""
        config = view.settings.config
        if service in ("llm", "spotify"):
            return await view.apply((llm if service == "llm" else spotify).forgetting(config))
        return await view.apply(devices.forgetting(config.data_dir, service))

    return routes
