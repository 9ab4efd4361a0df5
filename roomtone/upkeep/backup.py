"""A backup is a zip file: the data folder, the config file, and the files that it names."""

import json
import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from roomtone.errors import Failure
from roomtone_hub.config import Config
from roomtone_hub.store.damage import fault_in, is_damage, salvage
from roomtone_hub.store.data_folder import DATABASE_FILE, KEPT_AUDIO, lost_database
from roomtone_hub.store.database import DAMAGE_FILE
from roomtone_hub.store.private_files import write_private
from roomtone_hub.store.reserve import RESERVE_FILE, make_room
from roomtone_hub.store.snapshots import (
    LAST_BACKUP_FILE,
    SNAPSHOTS,
    copy_database,
    how_to_restore,
    newest_snapshot,
    reading,
)
from roomtone_hub.support.errors import StartupError
from roomtone_hub.web.access import ADDRESS_FILE

FORMAT = 1
MANIFEST = "roomtone-backup.json"
DATA, BESIDE_CONFIG, CONFIG = "data", "beside-config", "config.toml"
MODELS = "models"
REPLACED = "replaced"  # what a restore has set aside

MOST_NAMED_BYTES = 256 * 1024 * 1024  # a voice fits; a Whisper model does not
MOST_FILES = 200_000

_LEFT_OUT = {
    MODELS,
    KEPT_AUDIO,
    SNAPSHOTS,
    REPLACED,
    ADDRESS_FILE,
    RESERVE_FILE,
    DAMAGE_FILE,
    LAST_BACKUP_FILE,
}


class Written(NamedTuple):
    left_out: list[Path]  # the hub uses them, but the backup does not hold them
    damage: str | None  # what was wrong with the database, and what it now lacks


def write_backup(to: Path, config: Config, config_file: Path) -> Written:
    """The database in it is sound, even if the hub's is not."""
    if loss := lost_database(config.data_dir / DATABASE_FILE):
        raise Failure(loss)
    if not (config.data_dir / DATABASE_FILE).exists():
        raise Failure(
            f"No hub has run on {config.data_dir}. If yours was started with --config, "
            "pass the same file here."
        )
    if to.exists():
        raise Failure(f"{to} exists. Give another name, or remove it.")
    if to.resolve().is_relative_to(config.data_dir.resolve()):
        raise Failure(
            f"{to} is in the data folder, so each later backup would hold it. Give another folder."
        )
    try:
        to.parent.mkdir(mode=0o700, exist_ok=True)  # no parents: a disk may not be mounted
        with tempfile.TemporaryDirectory(dir=to.parent, prefix=".roomtone-") as scratch:
            unfinished = Path(scratch, "backup.zip")
            unfinished.touch(mode=0o600)
            with zipfile.ZipFile(
                unfinished, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
            ) as archive:
                manifest = {"format": FORMAT, "roomtone": version("roomtone")}
                archive.writestr(MANIFEST, json.dumps(manifest))
                damage = _add_database(archive, config.data_dir, Path(scratch))
                skipped = [Path(scratch).resolve(), *filter(None, [config.music.folder])]
                left_out = _add_data(archive, config.data_dir, skipped)
                left_out += _add_config(archive, config, config_file, skipped)
                if len(archive.infolist()) > MOST_FILES:
                    raise Failure(f"{config.data_dir} has over {MOST_FILES} files. Move some.")
            with unfinished.open("rb") as written:
                os.fsync(written.fileno())
            unfinished.rename(to)
    except OSError as error:
        raise Failure(
            f"Cannot back up to {to}: {error}. Check that the folder exists and has room, "
            "and run this as the hub's user."
        ) from None
    except sqlite3.Error as error:
        cure = how_to_restore(config.data_dir) if is_damage(error) else "Run `roomtone doctor`."
        raise Failure(f"Cannot copy the database: {error}. {cure}") from None
    with suppress(StartupError):  # a full disk is a good reason for a backup
        write_private(config.data_dir / LAST_BACKUP_FILE, os.fsencode(to.absolute()))
    return Written(left_out, damage)


def make_sound(file: Path, data_dir: Path | None = None) -> str | None:
    """Rebuild a copy of a database if it is damaged, and then say what was wrong and is lost."""
    if not (fault := fault_in(file)):
        return None
    rebuilt = file.with_suffix(".rebuilt")
    with reading(file) as damaged:
        losses = salvage(damaged, rebuilt, data_dir)
    rebuilt.replace(file)
    return f"{fault}. {losses}"


def _add_database(archive: zipfile.ZipFile, data_dir: Path, scratch: Path) -> str | None:
    copy = scratch / DATABASE_FILE
    make_room(data_dir)
    try:
        with reading(data_dir / DATABASE_FILE) as database:
            copy_database(database, copy)
        damage = make_sound(copy, data_dir)
    except sqlite3.Error as error:
        if not (is_damage(error) and (snapshot := newest_snapshot(data_dir))):
            raise
        copy, damage = snapshot, f"cannot be read ({error}). {snapshot} has taken its place."
        if fault_in(snapshot):
            raise
    archive.write(copy, f"{DATA}/{DATABASE_FILE}")
    return damage


def _add_data(archive: zipfile.ZipFile, data_dir: Path, skipped: Sequence[Path]) -> list[Path]:
    left_out = []
    for entry in sorted(data_dir.iterdir()):
        is_the_hubs_own = entry.name.startswith(DATABASE_FILE) or entry.suffix == ".lock"
        if entry.name not in _LEFT_OUT and not is_the_hubs_own:
            left_out += _add(archive, entry, Path(DATA, entry.name), skipped)
    return left_out


def _add_config(
    archive: zipfile.ZipFile, config: Config, file: Path, skipped: Sequence[Path]
) -> list[Path]:
    if file.exists():
        archive.write(file, CONFIG)
    folder, left_out = file.parent.resolve(), []
    for path in sorted(set(_named_paths(config))):
        is_with_models = path.is_relative_to(config.data_dir / MODELS)  # but is not fetched again
        is_with_data = path.is_relative_to(config.data_dir) and path != config.music.folder
        if not path.exists() or (is_with_data and not is_with_models):
            continue
        is_beside = path.is_relative_to(folder) and path != folder
        if is_beside and path != config.music.folder and _is_small(path):
            left_out += _add(archive, path, BESIDE_CONFIG / path.relative_to(folder), skipped)
        else:
            left_out.append(path)
    return left_out


def _add(archive: zipfile.ZipFile, path: Path, name: Path, skipped: Sequence[Path]) -> list[Path]:
    """Return the links to other folders inside it, which are not followed."""
    for file in _files(path):
        if file.suffix != ".pyc" and not any(map(file.is_relative_to, skipped)):
            with suppress(FileNotFoundError):  # the running hub has just replaced or dropped it
                archive.write(file, name / file.relative_to(path))
    return [link for link in path.rglob("*") if link.is_symlink() and link.is_dir()]


def _files(path: Path) -> Iterator[Path]:
    """Regular ones only: reading a player's pipe would never end."""
    return filter(Path.is_file, path.rglob("*") if path.is_dir() else [path])


def _is_small(path: Path) -> bool:
    total = 0
    return all((total := total + f.stat().st_size) <= MOST_NAMED_BYTES for f in _files(path))


def _named_paths(setting: object) -> Iterator[Path]:
    match setting:
        case Path():
            yield setting
        case ("model" | "voice" | "program", str(name)) if name.startswith("/"):
            yield Path(name)
            yield Path(f"{name}.json")  # a voice has its settings beside it
        case BaseModel():
            yield from _named_paths(list(setting))  # as pairs of key and value
        case dict():
            yield from _named_paths([*setting.values()])
        case list() | tuple():
            for each in setting:
                yield from _named_paths(each)
