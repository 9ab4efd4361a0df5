"""Give the hub a Telegram bot, and allow a chat to use it (docs/guide/assistant.md)."""

import asyncio
import re
import time
from contextlib import aclosing
from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.listing import print_table
from roomtone.logs import printable
from roomtone.options import ConfigFile, ask_secret, checked_url, person_named
from roomtone_hub.channels.telegram.bot import Bot, TelegramError
from roomtone_hub.channels.telegram.settings import (
    CODE_LASTS_S,
    SERVER,
    AllowedChat,
    SettingsFile,
    TelegramSettings,
)
from roomtone_hub.config import load_config

app = typer.Typer()

LOOK_EVERY_S = 1
_TOKEN = re.compile(r"\d+:[\w-]{20,}", re.ASCII)


@app.command()
def telegram(
    config_file: ConfigFile = None,
    person: Annotated[str | None, typer.Option(help="Whose chat it is, for memory.")] = None,
    chat_only: Annotated[
        bool, typer.Option("--chat-only", help="It gets no reminders, and approves nothing.")
    ] = False,
    list_: Annotated[bool, typer.Option("--list", help="Show the allowed chats.")] = False,
    remove: Annotated[int | None, typer.Option(metavar="ID", help="Disallow a chat.")] = None,
    new_token: Annotated[bool, typer.Option("--new-token", help="Replace the token.")] = False,
    server: Annotated[str | None, typer.Option(help="Your own Bot API server's URL.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the bot and its chats.")] = False,
) -> None:
    """Connect a Telegram bot, and allow one chat. Run it again for each further chat."""
    file = SettingsFile(load_config(config_file).data_dir)
    if forget:
        file.forget()
        print("Forgotten. Revoke the token with @BotFather too.")
        return
    settings, person = file.load(), person and person_named(person)
    if list_ or remove is not None:
        if not settings:
            raise Failure("No bot is connected. Run `roomtone connect telegram`.")
        _list_without(file, settings, remove)
        return
    try:
        if not settings or new_token or server:
            settings = asyncio.run(_with_new_bot(settings, server))
            file.save(settings)
            if settings.chats:
                print("The token is saved. Restart the hub to use it.")
                return
        asyncio.run(_allow_a_chat(file, settings, person, chat_only))
    except TelegramError as error:
        raise Failure(printable(f"Could not connect: {error}.")) from None


def _list_without(file: SettingsFile, settings: TelegramSettings, removed: int | None) -> None:
    if removed is not None:
        if not settings.chat(removed):
            raise Failure(f"No allowed chat has the id {removed}. See them with --list.")
        settings.chats = [chat for chat in settings.chats if chat.id != removed]
        file.save(settings)
    print_table(("Id", "Chat", "Person", "Reminders and approvals"), map(_row, settings.chats))


def _row(chat: AllowedChat) -> tuple[str, ...]:
    return str(chat.id), chat.title, chat.person or "", "no" if chat.chat_only else "yes"


async def _with_new_bot(earlier: TelegramSettings | None, server: str | None) -> TelegramSettings:
    server = checked_url(server) if server else earlier.server if earlier else SERVER
    token = _TOKEN.search(ask_secret("The bot's token, from @BotFather"))
    if not token:
        raise Failure("That is not a bot's token, which looks like 123456789:AAH5x… Copy it again.")
    async with aclosing(Bot(server, token[0])) as bot:
        username = (await bot.call("getMe"))["username"]
    chats = earlier.chats if earlier and earlier.username == username else []
    return TelegramSettings(token=token[0], username=username, server=server, chats=chats)


async def _allow_a_chat(
    file: SettingsFile, settings: TelegramSettings, person: str | None, chat_only: bool
) -> None:
    from roomtone_hub.channels.telegram.admission import hub_is_polling, look_for_code

    code = settings.invite(person, chat_only, time.time())
    file.save(settings)
    invitation = settings.invitation
    print(printable(f"Open https://t.me/{settings.username}?start={code} and press Start,"))
    print(printable(f"or in a group send: /start@{settings.username} {code}"), flush=True)
    try:
        async with aclosing(Bot(settings.server, settings.token)) as bot:
            for _ in range(CODE_LASTS_S // LOOK_EVERY_S):
                if not hub_is_polling(file):
                    await look_for_code(bot, file)
                if (now := file.load()) is None or now.invitation != invitation:
                    break
                await asyncio.sleep(LOOK_EVERY_S)
    finally:
        if is_unused := (now := file.load()) and now.invitation == invitation:
            file.save(now.model_copy(update={"invitation": None}))
    if is_unused or not now or now.invitation or not now.chats:
        raise Failure("The code was not used, and is void now. Run this again for a new one.")
    advice = "" if hub_is_polling(file) else " Restart the hub to use it."
    print(printable(f'The chat "{now.chats[-1].title}" is allowed.{advice}'))
