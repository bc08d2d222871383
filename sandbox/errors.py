"""The errors that reach users. They are defined in the lowest layer because every layer raises them."""


class InputError(Exception):
    """Something that the user gave or set up cannot be used. The message names the cause and the cure."""


class RunStopped(RuntimeError):
    """Work could not go on. What was finished is saved, and the same command or call carries on."""
