"""MongoDB's wire protocol, as a face on `docstore.commands`."""

from docstore.server.listener import Server, serve

__all__ = ["Server", "serve"]
