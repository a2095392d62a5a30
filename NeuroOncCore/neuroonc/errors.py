class InputError(ValueError):
    """Something that the user can put right. The message names the cause and is shown as it is."""


class WouldOverwriteError(InputError):
    """Writing would destroy work that this software cannot make again."""
