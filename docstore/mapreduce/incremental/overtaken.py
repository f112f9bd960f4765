"""How a run learns that another run of the same report has committed first."""


class Overtaken(Exception):
    """The target's record has changed since this run read it. Nothing was written, so it can start again."""
