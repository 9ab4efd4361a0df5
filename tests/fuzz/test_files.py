"""A damaged wake word or backup is refused with a reason."""

import json
import random
import sqlite3
import zipfile
from contextlib import closing, suppress

import pytest

from roomtone.errors import Failure
from roomtone.upkeep.backup import FORMAT, MANIFEST
from roomtone.upkeep.restore import restore
from roomtone_models.chip_wake_word import compile_model, convert
from roomtone_models.chip_wake_word.graph import Unsupported
from roomtone_models.errors import ModelError
from tests.fuzz.kit import NESTED, spoilt
from tests.satellite_firmware.esp32.wake_word.test_converter import BUILT_IN, custom


@pytest.mark.filterwarnings("error")
def test_a_tflite_file():
    good, dice, refused = (BUILT_IN / "alexa.tflite").read_bytes(), random.Random(1), 0
    assert compile_model(good, {})
    for _ in range(40):
        content = bytearray(good)
        for at in dice.sample(range(len(good)), dice.choice([5, 20, 80])):
            content[at] = dice.choice([0, 127, 255])
        try:
            compile_model(bytes(content), {})
        except Unsupported:
            refused += 1
    assert refused


def test_a_wake_words_settings(tmp_path):
    manifest = custom(tmp_path)
    good = json.loads(manifest.read_bytes())
    odd = [good | {"wake_word": word} for word in (None, 1, "\ud800")]
    for key in ("probability_cutoff", "sliding_window_size"):
        values = (None, "a", -1, 1.5, float("nan"), 10**400)
        odd += (good | {"micro": good["micro"] | {key: value}} for value in values)
    for text in [NESTED, *map(json.dumps, odd)]:
        manifest.write_text(text)
        with pytest.raises(ModelError):
            convert(manifest)


def test_a_backups_manifest(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        database.execute("CREATE TABLE a (b)")
    (config := tmp_path / "a.toml").write_text('data_dir = "data"')
    good, taken = {"format": FORMAT, "roomtone": "1"}, set()
    for text in [NESTED, *map(json.dumps, [good, *spoilt(good)])]:
        with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
            archive.writestr(MANIFEST, text)
            archive.write(tmp_path / "db", "data/roomtone.db")
        with suppress(Failure):
            restore(tmp_path / "b.zip", config, replace=True, keep_config=True)
            taken.add(repr(json.loads(text)["format"]))
    assert taken == {repr(FORMAT)}
