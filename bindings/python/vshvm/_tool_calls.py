"""Tool calls as the providers' APIs give them. The engine knows their forms."""

import json
from collections.abc import Mapping
from typing import Any

from . import _native
from .errors import SandboxError
from .results import ToolResult


class ProviderCall:
    def __init__(self, call: object) -> None:
        # The providers' packages give Pydantic models.
        fields = call.model_dump() if hasattr(call, "model_dump") else call
        if not isinstance(fields, Mapping):
            raise TypeError(f"an action must be a script or a tool call, not {call!r:.80}")
        self._json = json.dumps(dict(fields))
        try:
            name, arguments = _native.read_tool_use(self._json)
        except SandboxError as error:
            raise TypeError(f"an action must be a script or a tool call, and {call!r:.80} is {error}") from None
        self.name, self.arguments = name.decode(), arguments.decode()

    def reply(self, result: ToolResult) -> dict[str, Any]:
        reply = _native.format_tool_reply(self._json, result.text, json.dumps(result.data), result.is_error)
        return dict(json.loads(reply))
