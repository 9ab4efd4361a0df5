"""What a chat message must satisfy, on every channel. This imports nothing."""

MAX_MESSAGE_LENGTH = 4096
MAX_PICTURE_BYTES = 5 * 1024 * 1024
USUAL_SESSION = "main"

_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n", b"GIF87a", b"GIF89a")


def checked_picture(picture: bytes) -> bytes:
    if len(picture) > MAX_PICTURE_BYTES:
        raise ValueError(f"That is over {MAX_PICTURE_BYTES // 2**20} MiB. Scale the picture down.")
    if not picture.startswith(_SIGNATURES) and picture[:4] + picture[8:12] != b"RIFFWEBP":
        raise ValueError("That is not a JPEG, PNG, WebP or GIF. Convert the picture to one.")
    return picture
