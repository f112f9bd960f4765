"""The server's side of SCRAM-SHA-256 (RFC 5802 and 7677). The stored keys cannot be used to log in."""

import hashlib
import hmac
import re
import secrets
from base64 import b64decode, b64encode
from typing import Any

from pymongo.errors import OperationFailure
from pymongo.saslprep import saslprep

from docstore.errors import Code, failure
from docstore.values.codec import Document

MECHANISM = "SCRAM-SHA-256"

_ITERATIONS = 15_000  # MongoDB's default.
_SALT_BYTES = 28
_FIRST = re.compile(rb"([ny],,)(n=([^,]*),r=([^,]+))")
_FINAL = re.compile(rb"(.*),p=([A-Za-z0-9+/]{43}=)")


def salted_keys(password: str) -> Document:
    """What a user's record holds in place of the password."""
    try:
        prepared = saslprep(password).encode()
    except (ValueError, IndexError) as error:  # saslprep raises IndexError if no character is left.
        cause = error if isinstance(error, ValueError) else "all its characters are invisible"
        raise failure(50692, f"the password cannot be used: {cause}") from None
    salt = secrets.token_bytes(_SALT_BYTES)
    salted = hashlib.pbkdf2_hmac("sha256", prepared, salt, _ITERATIONS)
    keys = {
        "salt": salt,
        "storedKey": hashlib.sha256(_sign(salted, b"Client Key")).digest(),
        "serverKey": _sign(salted, b"Server Key"),
    }
    return {"iterationCount": _ITERATIONS, **{name: b64encode(key).decode() for name, key in keys.items()}}


class Exchange:
    """One login: the client's first message, the server's challenge, then the client's proof."""

    def __init__(self, first: Any) -> None:
        self._header, self._first, name, nonce = _parts(_FIRST, first)
        self.user = name.decode(errors="replace").replace("=2C", ",").replace("=3D", "=")
        self._nonce = nonce + b64encode(secrets.token_bytes(24))

    def challenge(self, keys: Document) -> bytes:
        self._keys = keys
        self._challenge = b"r=%b,s=%b,i=%d" % (self._nonce, keys["salt"].encode(), keys["iterationCount"])
        return self._challenge

    def verify(self, final: Any) -> bytes:
        """Raise unless the proof is right. The result proves the server to the client in turn."""
        echo, proof = _parts(_FINAL, final)
        transcript = b",".join([self._first, self._challenge, echo])
        stored = b64decode(self._keys["storedKey"])
        key = bytes(a ^ b for a, b in zip(b64decode(proof), _sign(stored, transcript), strict=True))
        is_echoed = echo == b"c=%b,r=%b" % (b64encode(self._header), self._nonce)
        if not (is_echoed and hmac.compare_digest(hashlib.sha256(key).digest(), stored)):
            raise refusal()
        return b"v=" + b64encode(_sign(b64decode(self._keys["serverKey"]), transcript))


def refusal(hint: str = "") -> OperationFailure:
    return failure(Code.AuthenticationFailed, f"Authentication failed.{hint}")


def _parts(pattern: re.Pattern[bytes], message: Any) -> tuple[bytes, ...]:
    if not isinstance(message, bytes) or not (match := pattern.fullmatch(message)):
        raise refusal()
    return match.groups()


def _sign(key: bytes, message: bytes) -> bytes:
    return hmac.digest(key, message, "sha256")
