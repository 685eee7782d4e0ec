"""The one exception that is meant for users."""


class ClavicleError(Exception):
    """A failure whose message names the cause and the remedy. It is shown without a traceback."""
