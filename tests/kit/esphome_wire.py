"""The device's side of ESPHome's framing, plain and with Noise."""

import asyncio
import base64
import struct

from aioesphomeapi.core import MESSAGE_TYPE_TO_PROTO
from cryptography.exceptions import InvalidTag
from noise.connection import NoiseConnection

TYPES = {message: number for number, message in MESSAGE_TYPE_TO_PROTO.items()}


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)


class Wire:
    def __init__(self, reader, writer):
        self._reader, self.writer, self._noise = reader, writer, None

    async def shake_hands(self, key):
        if not key:
            return
        await self._read_frame()
        handshake = await self._read_frame()
        self._write_frame(b"\x01device\0aabbccddeeff\0")
        noise = NoiseConnection.from_name(b"Noise_NNpsk0_25519_ChaChaPoly_SHA256")
        noise.set_as_responder()
        noise.set_psks(base64.b64decode(key))
        noise.set_prologue(b"NoiseAPIInit\0\0")
        noise.start_handshake()
        try:
            noise.read_message(handshake[1:])
        except InvalidTag:
            await self._refuse(b"\x01\x00\x16\x01Handshake MAC failure")
        self._write_frame(b"\0" + noise.write_message())
        self._noise = noise

    async def receive(self):
        if self._noise:
            frame = self._noise.decrypt(await self._read_frame())
            number, body = int.from_bytes(frame[:2]), frame[4:]
        else:
            if await self._read_varint():
                await self._refuse(b"\x00Bad indicator byte")
            size, number = await self._read_varint(), await self._read_varint()
            body = await self._reader.readexactly(size)
        return MESSAGE_TYPE_TO_PROTO[number].FromString(body)

    def send(self, message):
        number, body = TYPES[type(message)], message.SerializeToString()
        if self.writer.is_closing():
            return
        if self._noise:
            self._write_frame(self._noise.encrypt(struct.pack(">HH", number, len(body)) + body))
        else:
            self.writer.write(b"\0" + _varint(len(body)) + _varint(number) + body)

    async def _refuse(self, answer):
        self.writer.write(answer)
        await self._reader.read()
        raise asyncio.IncompleteReadError(b"", None)

    async def _read_varint(self):
        (byte,) = await self._reader.readexactly(1)
        return byte if byte < 128 else byte - 128 + (await self._read_varint() << 7)

    async def _read_frame(self):
        marker, size = struct.unpack(">BH", await self._reader.readexactly(3))
        if marker != 1:
            await self._refuse(b"\x01\x00\x13\x01Bad indicator byte")
        return await self._reader.readexactly(size)

    def _write_frame(self, frame):
        self.writer.write(struct.pack(">BH", 1, len(frame)) + frame)
