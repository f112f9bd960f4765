"""A server that speaks MongoDB's wire protocol, and hands each command to `docstore.commands`."""

from docstore.server.listener import Server, serve

__all__ = ["Server", "serve"]
