"""The errors that mien raises on purpose."""


class MienError(Exception):
    """Something the user can put right. The message is one line and names the cause."""


class InputError(MienError, ValueError):
    """A file, array or setting that cannot be used."""


class DamagedClipError(InputError):
    """A clip broke off or has bad parts. It comes after every frame that could be decoded."""


class OutputError(MienError):
    """A result that cannot be written."""
