"""Bash and the GNU tools in an in-process sandbox.

>>> Sandbox(files={"names": "b\\na\\n"}).exec("sort names").stdout
'a\\nb\\n'
"""

from . import _native
from .aio import AsyncSandbox, AsyncSession
from .batches import Batch, Totals, batch
from .commands import AsyncContext, Command, Context, Option
from .environment import Environment, Score, Step
from .errors import CommandEnded, SandboxError
from .files import FileBackend, FileChange, FileEntry, FileInfo, Files, LazyFile, Mount
from .options import NO_LIMITS, Credential, ExecOptions, Limits, NetworkPolicy, Policy, SandboxOptions
from .profiler import ProfileEntry, Profiler
from .results import ExecResult, Job, ToolResult, Usage
from .sandbox import Sandbox, Script, Session
from .tasks import Task, load_tasks

__version__ = _native.version

__all__ = [
    "NO_LIMITS",
    "AsyncContext",
    "AsyncSandbox",
    "AsyncSession",
    "Batch",
    "Command",
    "CommandEnded",
    "Context",
    "Credential",
    "Environment",
    "ExecOptions",
    "ExecResult",
    "FileBackend",
    "FileChange",
    "FileEntry",
    "FileInfo",
    "Files",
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
    "Step",
    "Task",
    "ToolResult",
    "Totals",
    "Usage",
    "batch",
    "load_tasks",
]
