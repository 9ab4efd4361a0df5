"""Putting a backup in place. It is unpacked and checked first, and nothing is ever deleted."""

import filecmp
import json
import re
import shutil
import sqlite3
import stat
import tempfile
import zipfile
import zlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from roomtone.errors import Failure
from roomtone.upkeep.backup import (
    BESIDE_CONFIG,
    CONFIG,
    DATA,
    FORMAT,
    MANIFEST,
    MODELS,
    MOST_FILES,
    MOST_NAMED_BYTES,
    REPLACED,
    make_sound,
)
from roomtone_hub.config import Config
from roomtone_hub.store.damage import version_of
from roomtone_hub.store.data_folder import DATABASE_FILE, LOCK_FILE, owning_data_folder
from roomtone_hub.store.database import DAMAGE_FILE, latest_version
from roomtone_hub.store.private_files import write_private
from roomtone_hub.store.revoked import REVOKED
from roomtone_hub.store.snapshots import reading
from roomtone_hub.support.paths import default_config_path
from roomtone_hub.support.toml_file import MAX_FILE_BYTES, ConfigError, read_toml

_DATA_DIR_LINE = re.compile(r"""^[ \t]*["']?data_dir["']?[ \t]*=.*\n?""", re.MULTILINE)
_SPARE_BYTES = 64 * 1024 * 1024  # so that a restore never fills the disk
_ENCRYPTED = 1  # a bit of a zip member's flags
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,  # zipfile's, for a header that it does not know
    ValueError,
    sqlite3.Error,
)


class _Manifest(BaseModel):
    format: int = Field(strict=True, ge=1)


class Restored(NamedTuple):
    aside: Path | None  # the folder that holds whatever was replaced
    damage: str | None


def restore(backup: Path, config_file: Path, replace: bool, keep_config: bool) -> Restored:
    try:
        if backup.suffix == ".db":
            return _restore_snapshot(
                backup, _named_folder(config_file) or Config().data_dir, replace
            )
        with zipfile.ZipFile(backup) as archive:
            _check_members(archive)
            _check_format(archive)
            takes_config = not keep_config and CONFIG in archive.namelist()
            data_dir, settings = _named_folder(config_file), None
            if takes_config:
                saved = archive.read(CONFIG)
                data_dir = data_dir or _own_folder(saved, config_file)
                settings = _naming(data_dir, saved, config_file)
            with owning_data_folder(data_dir := data_dir or Config().data_dir):
                return _restore(archive, data_dir, config_file, settings, replace)
    except _DAMAGE as error:
        raise Failure(
            f"{backup} is damaged, or is no backup ({error}). Nothing was changed. Copy it again."
        ) from None
    except OSError as error:
        raise Failure(f"Cannot restore: {error}. Check the path, and the disk's room.") from None


def _check_members(archive: zipfile.ZipFile) -> None:
    """Before any is read. zipfile unpacks bzip2 and LZMA in memory, past their stated size."""
    if len(archive.infolist()) > MOST_FILES:
        raise Failure(f"{archive.filename} has over {MOST_FILES} files, so it is no backup.")
    for member in archive.infolist():
        is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & _ENCRYPTED or not is_plain:
            raise Failure(
                f"{archive.filename} has a password or an unusual compression. Unpack it, and "
                "pack it again as a plain zip file."
            )
        if not member.filename:
            raise zipfile.BadZipFile("a file in it has no name")
        most = MAX_FILE_BYTES if member.filename in (CONFIG, MANIFEST) else MOST_NAMED_BYTES
        if member.file_size > most and not member.filename.startswith(f"{DATA}/"):
            raise zipfile.BadZipFile(f"{member.filename[:80]!r} is over {most // 2**20} MiB")


def _check_format(archive: zipfile.ZipFile) -> None:
    try:
        with archive.open(MANIFEST) as manifest:
            is_newer = _Manifest.model_validate_json(manifest.read(MAX_FILE_BYTES)).format > FORMAT
        archive.getinfo(f"{DATA}/{DATABASE_FILE}")
    except (KeyError, ValueError, RuntimeError):
        raise Failure(f"{archive.filename} was not made by `roomtone backup`.") from None
    if is_newer:
        raise Failure(f"{archive.filename} is from a newer Roomtone. Upgrade this one.")


def _settings_in(config: bytes) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, CONFIG).write_bytes(config)
        return read_toml(Path(scratch, CONFIG))


def _folder_in(settings: dict[str, Any], config_file: Path) -> Path:
    """The other settings may name files that are not here yet."""
    only_folder = {key: value for key, value in settings.items() if key == "data_dir"}
    return Config.model_validate(only_folder, context=config_file.absolute().parent).data_dir


def _named_folder(config_file: Path) -> Path | None:
    """That of the config file that is here, which counts for more than the backup's."""
    try:
        return _folder_in(read_toml(config_file), config_file) if config_file.exists() else None
    except (ConfigError, ValidationError):
        raise Failure(
            f"{config_file} does not say clearly where its data_dir is. Mend it, or move it away."
        ) from None


def _own_folder(config: bytes, config_file: Path) -> Path:
    """The backup's, where no config file is here yet."""
    settings = _settings_in(config)
    try:
        folder = _folder_in(settings, config_file)
        if "data_dir" in settings:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (ValidationError, OSError):
        raise Failure(
            "The backup's data_dir cannot be used on this machine. Add --keep-config."
        ) from None
    is_its_own = config_file == default_config_path() or folder.is_relative_to(
        config_file.parent.resolve()
    )
    if (folder / DATABASE_FILE).exists() and not is_its_own:
        raise Failure(
            f"The backup's data_dir is {folder}, where another hub has run. Write the data_dir "
            f"that you mean in {config_file}, and try again."
        )
    return folder


def _naming(data_dir: Path, config: bytes, config_file: Path) -> bytes:
    """The backup's config file, made to lead to the folder that is restored."""
    settings = _settings_in(config)
    with suppress(ValidationError):
        if _folder_in(settings, config_file) == data_dir:
            return config
    line = f"data_dir = {json.dumps(str(data_dir), ensure_ascii=False)}\n"
    changed = (line + _DATA_DIR_LINE.sub("", config.decode("utf-8-sig"), count=1)).encode()
    with suppress(ConfigError):
        if _settings_in(changed) == settings | {"data_dir": str(data_dir)}:
            return changed
    raise Failure(f"The backup's data_dir is not {data_dir}. Add --keep-config.")


def _restore_snapshot(snapshot: Path, data_dir: Path, replace: bool) -> Restored:
    """It holds only the database, so all else stays."""
    with owning_data_folder(data_dir), _scratch_in(data_dir) as scratch:
        copy = Path(scratch, DATABASE_FILE)
        copy.touch(mode=0o600)
        shutil.copyfile(snapshot, copy)
        damage = _check_database(copy)
        in_the_way = [*data_dir.glob(f"{DATABASE_FILE}*"), *data_dir.glob(DAMAGE_FILE)]
        if in_the_way and not replace:
            raise Failure(f"{in_the_way[0]} is in the way. Add --replace to set it aside.")
        aside = _set_aside(in_the_way, data_dir)
        copy.rename(data_dir / DATABASE_FILE)
    return Restored(aside, damage)


def _scratch_in(data_dir: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir=data_dir, prefix=".restoring-")


def _restore(
    archive: zipfile.ZipFile, data_dir: Path, config_file: Path, config: bytes | None, replace: bool
) -> Restored:
    needed = sum(member.file_size for member in archive.infolist()) + _SPARE_BYTES
    if needed > shutil.disk_usage(data_dir).free:
        raise Failure(f"The disk of {data_dir} has no room for this backup. Free some.")
    with _scratch_in(data_dir) as scratch:
        unpacked = Path(scratch)
        archive.extractall(unpacked)
        programs = {unpacked / one.filename for one in archive.infolist() if _is_program(one)}
        for path in unpacked.rglob("*"):
            path.chmod(0o700 if path.is_dir() or path in programs else 0o600)
        damage = _check_database(unpacked / DATA / DATABASE_FILE)
        settings = {}
        if config is not None:
            (unpacked / CONFIG).write_bytes(config)
            settings = _settings(unpacked, config_file)

        staying = {unpacked.name, config_file.name, LOCK_FILE, MODELS, REPLACED, REVOKED}
        in_the_way = [entry for entry in data_dir.iterdir() if entry.name not in staying]
        in_the_way += [path for path in settings if path.exists() and path not in in_the_way]
        if in_the_way and not replace:
            raise Failure(
                f"{in_the_way[0]} is in the way. Add --replace to set aside what is here"
                + (", or --keep-config to restore only the data." if settings else ".")
            )
        aside = _set_aside(in_the_way, data_dir)
        if (revoked := unpacked / DATA / REVOKED).is_dir():
            shutil.copytree(revoked, data_dir / REVOKED, dirs_exist_ok=True)
        # The database last: a restore that was cut short then does not look like a whole one.
        for entry in sorted((unpacked / DATA).iterdir(), key=lambda e: e.name == DATABASE_FILE):
            if entry.name not in staying:  # on a Mac, the config file is in the data folder
                entry.rename(data_dir / entry.name)
        for path, saved in settings.items():
            write_private(path, saved.read_bytes())
            shutil.copymode(saved, path)
    return Restored(aside, damage)


def _is_program(member: zipfile.ZipInfo) -> bool:
    return bool(member.external_attr >> 16 & stat.S_IXUSR)  # the top half is the Unix mode


def _settings(unpacked: Path, config_file: Path) -> dict[Path, Path]:
    """The config file and those beside it, but for any that are here already."""
    beside = unpacked / BESIDE_CONFIG
    files = {config_file.parent / file.relative_to(beside): file for file in beside.rglob("*")}
    files[config_file] = unpacked / CONFIG
    return {
        to.resolve(): saved
        for to, saved in files.items()
        if saved.is_file() and not (to.is_file() and filecmp.cmp(to, saved, shallow=False))
    }


def _check_database(path: Path) -> str | None:
    """An earlier release backed a damaged database up as it was."""
    damage = make_sound(path)
    with reading(path) as database:
        version = version_of(database)
        if not database.execute("SELECT 1 FROM sqlite_schema").fetchone():
            raise sqlite3.DatabaseError("its database is empty")
    if version > latest_version():
        raise Failure("This backup is from a newer Roomtone. Upgrade this one.")
    return damage


def _set_aside(paths: list[Path], data_dir: Path) -> Path | None:
    if not paths:
        return None
    (data_dir / REPLACED).mkdir(mode=0o700, exist_ok=True)
    aside = Path(tempfile.mkdtemp(dir=data_dir / REPLACED, prefix=f"{datetime.now():%F}-"))
    for path in paths:
        to = aside / (path.name if path.parent == data_dir else Path("settings", *path.parts[1:]))
        to.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, to)
    return aside
