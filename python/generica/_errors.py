"""What can go wrong with a call as a whole. A fault in one row is that row's ``status``."""


class GenericaError(Exception):
    """The base of Generica's exceptions."""


class OptionError(GenericaError, ValueError):
    """An option is unknown, malformed or at odds with another.

    ``option`` is its name, if one alone is at fault.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class InputError(GenericaError, ValueError):
    """The input cannot be read, or lacks a column that is needed."""


class ModelError(GenericaError, RuntimeError):
    """A model, probe or discriminator cannot be fetched, loaded or run."""


class OutputError(GenericaError, OSError):
    """A study's folder cannot be used or written."""


class GenericaWarning(UserWarning):
    """Something was assumed or left out."""
