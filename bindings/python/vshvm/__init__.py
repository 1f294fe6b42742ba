"""Bash and the GNU tools in an in-process sandbox.

>>> Sandbox(files={"names": "b\\na\\n"}).exec("sort names").stdout
'a\\nb\\n'
"""

from . import _native
from .aio import AsyncSandbox, AsyncSession
from .batches import Batch, Totals, batch
from .commands import AsyncContext, Command, Context, Option
from .containers import Container, Gaps, Image, ImageOptions
from .environment import AsyncEnvironment, Environment, Score, Step
from .errors import BuildError, CommandEnded, SandboxError
from .files import FileBackend, FileChange, FileEntry, FileInfo, Files, LazyFile, Mount
from .images import build
from .options import NO_LIMITS, Credential, ExecOptions, Limits, NetworkPolicy, Policy, SandboxOptions, SessionOptions
from .profiler import ProfileEntry, Profiler
from .results import Analysis, ExecResult, Job, ToolResult, Usage
from .sandbox import Sandbox, Script, Session, installed_plugins
from .search import Embedder
from .tasks import Task, load_tasks
from .volumes import ContainerInfo, Volume

__version__ = _native.version

__all__ = [
    "Analysis",
    "NO_LIMITS",
    "AsyncContext",
    "AsyncEnvironment",
    "AsyncSandbox",
    "AsyncSession",
    "Batch",
    "BuildError",
    "Command",
    "CommandEnded",
    "Container",
    "ContainerInfo",
    "Context",
    "Credential",
    "Embedder",
    "Environment",
    "ExecOptions",
    "ExecResult",
    "FileBackend",
    "FileChange",
    "FileEntry",
    "FileInfo",
    "Files",
    "Gaps",
    "Image",
    "ImageOptions",
    "Job",
    "LazyFile",
    "Limits",
    "Mount",
    "NetworkPolicy",
    "Option",
    "Policy",
    "ProfileEntry",
    "Profiler",
    "Sandbox",
    "SandboxError",
    "SandboxOptions",
    "Score",
    "Script",
    "Session",
    "SessionOptions",
    "Step",
    "Task",
    "ToolResult",
    "Totals",
    "Usage",
    "Volume",
    "batch",
    "build",
    "installed_plugins",
    "load_tasks",
]
