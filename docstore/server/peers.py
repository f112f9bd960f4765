"""Whether a TCP connection comes from the operating-system user who runs this process."""

import ipaddress
import os
import socket
import struct
import sys
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

# Linux's sock_diag(7): a query for one TCP socket, and the fields of the answer that matter here.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _REQUEST = 4, 20, 1
_QUERY = struct.Struct("=IHH8x BB2x4x 2s2s16s16s4x8s")
_ANSWER = struct.Struct("=4xH10x 6x2s56x II")  # Kind of message, remote port, user, inode.
_ANY_COOKIE = b"\xff" * 8


class _End(NamedTuple):
    host: ipaddress.IPv4Address | ipaddress.IPv6Address
    port: int


def is_own_user(link: socket.socket) -> bool:
    """Whether the peer is known to be a process of this user.

    It is False for a peer on another host, and for one that has already left.
    """
    try:
        theirs, ours = _end(link.getpeername()), _end(link.getsockname())
    except OSError:
        return False
    if sys.platform == "linux":
        with suppress(OSError):  # Some sandboxes have no netlink.
            return _owner_by_kernel(theirs, ours) == os.geteuid()
    return _is_among_own_sockets(theirs, ours)


def _end(address: tuple[Any, ...]) -> _End:
    host = ipaddress.ip_address(address[0])
    return _End(getattr(host, "ipv4_mapped", None) or host, address[1])


def _owner_by_kernel(local: _End, remote: _End) -> int | None:
    family = socket.AF_INET if local.host.version == 4 else socket.AF_INET6
    ports = [end.port.to_bytes(2, "big") for end in (local, remote)]
    header = (_QUERY.size, _SOCK_DIAG_BY_FAMILY, _REQUEST, family, socket.IPPROTO_TCP)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(_QUERY.pack(*header, *ports, local.host.packed, remote.host.packed, _ANY_COOKIE))
        kind, port, user, inode = _ANSWER.unpack_from(kernel.recv(4096).ljust(_ANSWER.size, b"\0"))
    if kind != _SOCK_DIAG_BY_FAMILY:
        raise OSError("the kernel did not describe the socket")
    # With no exact match the kernel describes a listener, and it says that a closed socket is root's.
    return int(user) if port == ports[1] and inode else None


def _is_among_own_sockets(local: _End, remote: _End) -> bool:
    user = psutil.Process().username()
    # A client is most often this process, or a new one.
    for pid in dict.fromkeys([os.getpid(), *reversed(psutil.pids())]):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.username() == user and any(
                found.raddr and (_end(found.laddr), _end(found.raddr)) == (local, remote)
                for found in process.net_connections("tcp")
            ):
                return True
    return False
