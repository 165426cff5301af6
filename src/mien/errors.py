"""The errors that mien raises on purpose."""


class MienError(Exception):
    """Something the user can put right. The message is one line and names the cause."""


class InputError(MienError, ValueError):
    """A file, array or setting that cannot be used."""
