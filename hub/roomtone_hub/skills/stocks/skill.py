"""Share prices, from Yahoo Finance's unofficial API or a server that answers as it does."""

import asyncio
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.config import skills as settings
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader
from roomtone_hub.language.wording import inflection
from roomtone_hub.skills.shared.fetching import Unavailable
from roomtone_hub.skills.shared.online import OnlineSkill
from roomtone_hub.skills.shared.readers import written_name_reader
from roomtone_hub.support.fetching import plain
from roomtone_hub.support.words import split_words

PRICE_FRESH_S = 60
SYMBOL_FRESH_S = 86_400
NOT_FOUND = 404
LEAST_CLOSE = 1e-12  # no change can be told from less

Price = Annotated[float, Field(gt=-1e12, lt=1e12)]


class _Quote(BaseModel):
    price: Price = Field(alias="regularMarketPrice")
    last_close: Price | None = Field(None, alias="chartPreviousClose")  # with range=1d
    currency: str | None = None
    kind: str | None = Field(None, alias="instrumentType")


class _Chart(BaseModel):
    quote: _Quote = Field(validation_alias=AliasPath("chart", "result", 0, "meta"))


class _Match(BaseModel):
    symbol: str = ""
    shortname: str = ""


class _Matches(BaseModel):
    quotes: list[_Match]


class Company(BaseModel):
    company: Annotated[
        str | None,
        Field(max_length=80, description="A company, index or ticker; none for the owner's list"),
    ] = None


class Stocks(OnlineSkill):
    id = "stocks"
    schema = Company

    def __init__(self, language: Language, config: settings.StocksSettings | None) -> None:
        super().__init__(language, config is not None)
        self._url, self._own = (config.url.rstrip("/"), config.symbols) if config else ("", {})
        self._known = {
            self._key(said): (symbol, index["name"])
            for symbol, index in self.wording.data["indexes"].items()
            for said in [index["name"], *index["also"]]
        } | {
            self._key(said): (symbol, name)
            for name, symbol in self._own.items()
            for said in (name, symbol)
        }

    def readers(self) -> Mapping[str, Reader]:
        return {"name": written_name_reader(self.language)}

    async def run(self, arguments: Company, asker: Asker) -> str:
        if arguments.company:
            return await self._quoted(*await self._find(arguments.company))
        if not self._own:
            raise SkillError(self.wording.say("no_list"))
        quoting = (self._quoted(symbol, name) for name, symbol in self._own.items())
        answers = await asyncio.gather(*quoting, return_exceptions=True)
        if isinstance(answers[0], BaseException) and not any(isinstance(a, str) for a in answers):
            raise answers[0]
        return " ".join(
            answer if isinstance(answer, str) else self.wording.say("unknown", name=name)
            for name, answer in zip(self._own, answers, strict=True)
        )

    async def _find(self, company: str) -> tuple[str, str]:
        """The symbol, and the name to say, by which a wrong match is noticed."""
        if known := self._known.get(self._key(company)):
            return known
        url, query = f"{self._url}/v1/finance/search", {"q": company, "newsCount": "0"}
        found = await self.service.get(url, query, _Matches.model_validate_json, SYMBOL_FRESH_S)
        for match in found.quotes:
            if match.symbol:
                return match.symbol[:40], plain(match.shortname or match.symbol, 60).rstrip(".")
        raise SkillError(self.wording.say("unknown", name=company))

    async def _quoted(self, symbol: str, name: str) -> str:
        url = f"{self._url}/v8/finance/chart/{quote(symbol, safe='')}"
        query = {"range": "1d", "interval": "1d"}
        try:
            chart = await self.service.get(url, query, _Chart.model_validate_json, PRICE_FRESH_S)
        except Unavailable as error:
            if error.status == NOT_FOUND:
                raise SkillError(self.wording.say("unknown", name=name)) from None
            raise
        return self._said(name, chart.quote)

    def _said(self, name: str, latest: _Quote) -> str:
        currency = latest.kind if latest.kind == "INDEX" else plain(latest.currency or "", 6)
        currency = self.wording.data["currencies"].get(currency, currency)
        amount = f"{latest.price:,.{2 if latest.price >= 1 else 6}f}".rstrip("0").rstrip(".")
        price = f"{inflection(self.language.code).written(amount)} {currency}".strip()
        if not latest.last_close or latest.last_close < LEAST_CLOSE:
            return self.wording.say("price", name=name, price=price)
        percent = round(100 * (latest.price / latest.last_close - 1), 1)
        key = "up" if percent > 0 else "down" if percent < 0 else "level"
        return self.wording.say(key, name=name, price=price, percent=abs(percent))

    def _key(self, name: str) -> str:
        words = [self.language.ampersand if word == "&" else word for word in split_words(name)]
        return "".join(words[words[:1] == [self.wording.data["article"]] :])
