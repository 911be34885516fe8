"""Opening a client's Initial packets with the public keys of RFC 9001 and RFC 9369."""

from typing import Final, final

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC
from mypy_extensions import i64

from collector.wire.quic.packets import (
    MAX_NUMBER_BYTES,
    SALT_1,
    SALT_2,
    SAMPLE_BYTES,
    VERSION_1,
    VERSION_2,
    LongHeader,
)

SECRET_BYTES: Final = 32
KEY_BYTES: Final = 16
IV_BYTES: Final = 12
# In a packet's first byte
PROTECTED_BITS: Final = 0x0F
NUMBER_LENGTH_BITS: Final = 0x03

_SHA256: Final = SHA256()
_ECB: Final = modes.ECB()


def _digest(keyed: HMAC, message: bytes) -> bytes:
    """Copying a keyed HMAC takes a third of the time of keying another, and every connection needs five."""
    digest = keyed.copy()
    digest.update(message)
    return digest.finalize()


def _label(name: bytes, size: int) -> bytes:
    """The message of HKDF-Expand-Label (RFC 8446, 7.1), which for one block is a single HMAC."""
    name = b"tls13 " + name
    return bytes([0, size, len(name)]) + name + b"\0\1"


@final
class _Version:
    def __init__(self, salt: bytes, prefix: bytes) -> None:
        self.salt = HMAC(salt, _SHA256)
        self.secret_label = _label(b"client in", SECRET_BYTES)
        self.key_label = _label(prefix + b" key", KEY_BYTES)
        self.iv_label = _label(prefix + b" iv", IV_BYTES)
        self.mask_label = _label(prefix + b" hp", KEY_BYTES)


_VERSIONS: Final = {VERSION_1: _Version(SALT_1, b"quic"), VERSION_2: _Version(SALT_2, b"quicv2")}


@final
class InitialKeys:
    """The client's, which come from the connection id that it first chose (RFC 9001, 5.2)."""

    def __init__(self, version_number: i64, connection_id: bytes) -> None:
        self.connection_id = connection_id
        version = _VERSIONS[version_number]
        initial = HMAC(_digest(version.salt, connection_id), _SHA256)
        secret = HMAC(_digest(initial, version.secret_label), _SHA256)
        self._payload = AESGCM(_digest(secret, version.key_label)[:KEY_BYTES])
        self._iv = int.from_bytes(_digest(secret, version.iv_label)[:IV_BYTES], "big")
        self._mask = Cipher(
            algorithms.AES128(_digest(secret, version.mask_label)[:KEY_BYTES]), _ECB
        ).encryptor()

    def open(self, packet: LongHeader) -> bytes | None:
        """The packet's frames; None if these are not its keys."""
        data, at = packet.data, packet.number_at
        sample_at = at + MAX_NUMBER_BYTES
        mask: bytes = self._mask.update(data[sample_at : sample_at + SAMPLE_BYTES])  # RFC 9001, 5.4
        first = i64(data[packet.start]) ^ (i64(mask[0]) & PROTECTED_BITS)
        size = (first & NUMBER_LENGTH_BITS) + 1
        number = int.from_bytes(data[at : at + size], "big") ^ int.from_bytes(mask[1 : 1 + size], "big")
        header = bytes([first]) + data[packet.start + 1 : at] + number.to_bytes(size, "big")
        try:
            frames: bytes = self._payload.decrypt(
                (self._iv ^ number).to_bytes(IV_BYTES, "big"), data[at + size : packet.end], header
            )
        except InvalidTag:
            return None
        return frames
