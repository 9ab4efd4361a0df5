"""Where a deleted file waits until the owner empties it, or its person asks to be forgotten."""

import tempfile
from pathlib import Path

TRASH = "trash"


def move_to_trash(data_dir: Path, path: Path) -> Path:
    """It keeps its place in the data folder's tree, so that moving it back is all it takes."""
    to = data_dir / TRASH / path.relative_to(data_dir)
    (data_dir / TRASH).mkdir(mode=0o700, exist_ok=True)
    to.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if to.exists():
        to = Path(tempfile.mkdtemp(dir=to.parent, prefix=f"{to.name}-"), to.name)
    return path.rename(to)
