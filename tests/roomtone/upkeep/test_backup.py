import json
import os
import zipfile

import pytest

from roomtone_hub.channels.telegram.settings import AllowedChat, SettingsFile, TelegramSettings
from roomtone_hub.satellites.roster import Approved
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.web.sign_ins import SignIns
from tests.kit.lived_in import assert_all_is_there, hub_in, live_in, satellite_of
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, write_config
from tests.kit.rooms import StockRoom


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").mkdir()
    return write_config(tmp_path / "old")


@pytest.fixture
def new(tmp_path):
    return tmp_path / "new machine/house.toml"


async def test_a_backup_of_a_running_hub_moves_the_house_with_no_new_pairing(
    old, new, tmp_path, beside_a_hub
):
    async with hub_in(old.parent) as hub:
        invitation = await live_in(hub)
        os.mkfifo(hub.config.data_dir / "a-players-pipe")
        assert not (await beside_a_hub("backup", tmp_path, "--config", old)).failure
    (backup,) = tmp_path.glob("*.zip")
    assert backup.stat().st_mode & 0o777 == 0o600

    assert not (await beside_a_hub("restore", backup, "--config", new)).failure
    token = "data/api-token"
    assert (new.parent / token).read_bytes() == (old.parent / token).read_bytes()
    assert not any(path.stat().st_mode & 0o077 for path in (new.parent / "data").glob("*.pem"))
    async with hub_in(new.parent) as hub:
        await assert_all_is_there(hub)
        assert (await hub.pairing.invite("hall")).fingerprint == invitation.fingerprint


async def test_restoring_never_destroys_what_is_there(old, tmp_path, beside_a_hub):
    backup = tmp_path / "b.zip"
    restore = ("restore", backup, "--config", old)
    async with hub_in(old.parent) as hub:
        await live_in(hub)
        await beside_a_hub("backup", backup, "--config", old)
        assert "exists" in (await beside_a_hub("backup", backup, "--config", old)).failure
        await hub.responder.ask("add tea to the shopping list", "kitchen")
        assert "hub is running" in (await beside_a_hub(*restore, "--replace")).failure
    old.write_text(f"# edited since\n{old.read_text()}")

    assert "--replace" in (await beside_a_hub(*restore)).failure
    assert not (await beside_a_hub(*restore, "--replace")).failure
    (aside,) = (old.parent / "data/replaced").iterdir()
    assert b'"tea"' in (aside / "roomtone.db").read_bytes()
    assert "edited since" in next(aside.rglob("house.toml")).read_text()
    async with hub_in(old.parent) as hub:
        await assert_all_is_there(hub)
        assert (
            "tea" not in (await hub.responder.ask("what's on the shopping list", "kitchen")).reply
        )


async def test_files_that_the_config_names_go_along_or_are_named(old, new, tmp_path, beside_a_hub):
    async with hub_in(old.parent):
        pass
    (old.parent / "voices").mkdir()
    for file in ("old/voices/gran.onnx", "old/voices/gran.onnx.json", "elsewhere.tflite"):
        (tmp_path / file).write_text(file)
    named = 'speech.voice = "voices/gran.onnx"\nwake_word.model = "../elsewhere.tflite"'
    old.write_text(EMPTY_HOUSE + LIGHTS + named)

    ran = await beside_a_hub("backup", tmp_path / "b.zip", "--config", old)
    assert "elsewhere.tflite. Copy that yourself" in ran.out
    await beside_a_hub("restore", tmp_path / "b.zip", "--config", new)
    assert (new.parent / "voices/gran.onnx.json").read_text() == "old/voices/gran.onnx.json"


async def test_a_whisper_folder_and_programs_come_back_as_they_were(
    old, new, tmp_path, beside_a_hub
):
    async with hub_in(old.parent):
        pass
    programs = ("go-librespot", "data/plugins/helper.sh")
    for name in (*programs, "whisper/model.bin"):
        (old.parent / name).parent.mkdir(exist_ok=True)
        (old.parent / name).touch(mode=0o755 if name in programs else 0o644)
    named = 'speech_to_text.model = "./whisper"\nmusic.spotify.program = "./go-librespot"'
    old.write_text(EMPTY_HOUSE + LIGHTS + named)

    inside = await beside_a_hub("backup", old.parent / "data", "--config", old)
    assert "in the data folder" in inside.failure
    await beside_a_hub("backup", tmp_path / "backups", "--config", old)
    (backup,) = (tmp_path / "backups").iterdir()
    await beside_a_hub("restore", backup, "--config", new)
    assert (new.parent / "whisper/model.bin").stat().st_mode & 0o777 == 0o600
    assert [(new.parent / name).stat().st_mode & 0o777 for name in programs] == [0o700, 0o700]


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        (None, "is damaged, or is no backup"),
        ({"holiday.jpg": ""}, "not made by `roomtone backup`"),
        ({"roomtone-backup.json": 2, "data/roomtone.db": ""}, "newer Roomtone"),
        ({"roomtone-backup.json": 1, "data/roomtone.db": "x" * 9000, "../out": ""}, "is damaged"),
    ],
)
def test_a_bad_backup_is_refused_and_nothing_changes(old, tmp_path, command, members, complaint):
    (old.parent / "data").mkdir()
    (old.parent / "data/roomtone.db").write_text("mine")
    backup = tmp_path / "b.zip"
    backup.write_text("half a download")
    if members:
        with zipfile.ZipFile(backup, "w") as archive:
            for name, content in members.items():
                is_manifest = isinstance(content, int)
                archive.writestr(name, json.dumps({"format": content}) if is_manifest else content)
    assert complaint in command("restore", backup, "--replace", "--config", old).failure
    assert (old.parent / "data/roomtone.db").read_text() == "mine"
    assert not [*tmp_path.rglob("out")]


def test_a_data_folder_that_only_the_old_machine_could_have_gets_its_cure(tmp_path, command):
    (tmp_path / "Users").touch()
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as archive:
        archive.writestr("roomtone-backup.json", '{"format": 1}')
        archive.writestr("data/roomtone.db", "")
        archive.writestr("config.toml", f"data_dir = '{tmp_path}/Users/sam'")
    ran = command("restore", tmp_path / "old.zip", "--config", tmp_path / "house.toml")
    assert "--keep-config" in ran.failure


async def test_the_folder_that_is_named_is_the_one_replaced(old, tmp_path, beside_a_hub):
    old.write_text(old.read_text().replace('"data"', f'"{old.parent / "data"}"'))
    async with hub_in(old.parent) as hub:
        await live_in(hub)
        await beside_a_hub("backup", tmp_path / "b.zip", "--config", old)
        await hub.responder.ask("add tea to the shopping list", "kitchen")
    original = (old.parent / "data/roomtone.db").read_bytes()
    (other := tmp_path / "other/house.toml").parent.mkdir()
    restore = ("restore", tmp_path / "b.zip", "--replace", "--config", other)

    assert "Write the data_dir" in (await beside_a_hub(*restore)).failure
    other.write_text('data_dir = "elsewhere"')
    assert not (await beside_a_hub(*restore)).failure
    async with hub_in(other.parent) as hub:
        assert hub.config.data_dir == other.parent / "elsewhere"
        await assert_all_is_there(hub)
    assert (old.parent / "data/roomtone.db").read_bytes() == original


@pytest.mark.parametrize("music", ["music", "data/music"])
async def test_it_takes_a_plug_ins_lock_file_and_no_music(old, tmp_path, beside_a_hub, music):
    async with hub_in(old.parent):
        pass
    for name in ("data/plugins/uv.lock", f"{music}/song.mp3"):
        (old.parent / name).parent.mkdir(exist_ok=True)
        (old.parent / name).touch()
    old.write_text(f'{EMPTY_HOUSE}music.folder = "{music}"')
    ran = await beside_a_hub("backup", tmp_path / "b.zip", "--config", old)
    assert f"{music}. Copy that yourself" in ran.out
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        names = archive.namelist()
    assert [name for name in names if name.endswith((".lock", ".mp3"))] == ["data/plugins/uv.lock"]


async def test_a_restore_lets_nobody_back_in(old, tmp_path, beside_a_hub):
    tokens, secret = PersonTokens(data := old.parent / "data"), b"s" * 32
    async with hub_in(old.parent) as hub:
        async with satellite_of(hub, (await hub.pairing.invite("hall")).secret):
            sams, jos = tokens.add("sam"), tokens.add("jo")
        sign_ins = SignIns(data, secret)
        await sign_ins.redeem(sign_ins.new_code(), "Firefox")
        await beside_a_hub("backup", tmp_path / "b.zip", "--config", old)
        await hub.pairing.revoke("hall")
        await sign_ins.end(None)
        tokens.revoke("sam")

    ran = await beside_a_hub("restore", tmp_path / "b.zip", "--replace", "--config", old)
    assert not ran.failure
    assert [tokens.person_of(one) for one in (sams, jos)] == [None, "jo"]
    assert not SignIns(data, secret).all()
    async with hub_in(old.parent) as hub:
        assert not await hub.pairing.list()
        async with satellite_of(hub, (await hub.pairing.invite("loft")).secret):
            pass
    async with hub_in(old.parent) as hub:
        assert [one.name for one in await hub.pairing.list()] == ["loft"]


async def test_a_restore_gives_no_chat_what_it_has_lost(old, tmp_path, beside_a_hub):
    async def run(*arguments):
        assert not (await beside_a_hub(*arguments, "--config", old)).failure

    def allow(*chats):
        file.save(TelegramSettings(token="t", username="bot", chats=list(chats)))

    async def restored():
        await run("restore", tmp_path / "b.zip", "--replace")
        return file.load().chats

    async with hub_in(old.parent) as hub:
        file = SettingsFile(hub.config.data_dir)
    stays, leaves, lodger = (AllowedChat(id=id_, title="Kim", user=id_) for id_ in (1, 2, 3))
    allow(stays, leaves, lodger)
    await run("backup", tmp_path / "b.zip")
    allow(stays, leaves, lodger.model_copy(update={"chat_only": True}))
    await run("connect", "telegram", "--remove", leaves.id)
    assert await restored() == [stays]
    allow(stays, leaves)
    assert await restored() == [stays, leaves]
    await run("connect", "telegram", "--forget")
    assert await restored() == []


async def test_a_stock_satellite_stays_removed_until_it_is_approved_again(
    old, tmp_path, beside_a_hub
):
    await (device := StockRoom()).switch_on()
    porch = Approved(name="Porch", room="porch", uri=f"tcp://127.0.0.1:{device.port}")
    restore = ("restore", tmp_path / "b.zip", "--config", old, "--replace")
    async with hub_in(old.parent) as hub:
        await hub.roster.approve(porch)
        await beside_a_hub("backup", tmp_path / "b.zip", "--config", old)
        await hub.roster.revoke("Porch")
    assert not (await beside_a_hub(*restore)).failure
    async with hub_in(old.parent) as hub:
        assert not hub.roster.approved
        await hub.roster.approve(porch)
    assert not (await beside_a_hub(*restore)).failure
    async with hub_in(old.parent) as hub:
        assert hub.roster.approved == (porch,)
    device.switch_off()
