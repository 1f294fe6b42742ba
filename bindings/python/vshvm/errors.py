"""Nothing that a script does raises. A failure of the file API raises OSError, with the usual subclasses."""


class SandboxError(Exception):
    """A mistake in what the host asked for."""


class CommandEnded(SandboxError):
    """A command's context raises this once the command has been killed or its call has ended. Let it pass."""
