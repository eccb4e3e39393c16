"""What logitkit raises and warns with."""


class InputError(ValueError):
    """The data, a file or an option cannot be used. The message names the cause and the cure."""


class LogitkitWarning(UserWarning):
    """The work went on, but the user should know something about its result."""
