"""Answers the JSON-RPC that Inspect's text_editor and bash_session send to the native program that it injects."""

import json
import posixpath
import uuid
from typing import Any

from inspect_ai.util._sandbox._cli import SANDBOX_CLI

from ..containers import Container
from ..errors import SandboxError
from ._typed_shell import TypedShell

TOOL_ERROR, SESSION_NOT_FOUND, METHOD_NOT_FOUND = -32099, -32097, -32601
PROTOCOL_VERSION = "1.3.0"
EDITS_TO_UNDO = 10  # For each file.


class Refusal(Exception):
    def __init__(self, message: str, code: int = TOOL_ERROR) -> None:
        super().__init__(message)
        self.code = code


class InjectedTools:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._shells: dict[str, TypedShell] = {}
        self._earlier: dict[str, list[bytes | None]] = {}

    def mark_as_installed(self) -> None:
        files = self._container.files()
        if not files.exists(SANDBOX_CLI):
            files.mkdir(posixpath.dirname(SANDBOX_CLI), 0o700)
            files.write(SANDBOX_CLI, "#!/bin/sh\necho 'vshvm runs these tools from outside' >&2\nexit 1\n", 0o700)

    def answer(self, text: str | bytes) -> str:
        request = json.loads(text)
        params = {name: value for name, value in (request.get("params") or {}).items() if value is not None}
        reply = {"jsonrpc": "2.0", "id": request.get("id")}
        try:
            reply["result"] = self._carry_out(request["method"], params)
        except (Refusal, OSError, SandboxError) as error:
            reply["error"] = {"code": error.code if isinstance(error, Refusal) else TOOL_ERROR, "message": str(error)}
        return json.dumps(reply)

    def close(self) -> None:
        for shell in self._shells.values():
            shell.close()

    def _carry_out(self, method: str, params: dict[str, Any]) -> object:
        match method:
            case "version":
                return PROTOCOL_VERSION
            case "text_editor":
                return self._edit(params)
            case "bash_session_new_session":
                name = str(uuid.uuid4())
                self._shells[name] = TypedShell(self._container, _account(params.get("user")), params.get("cwd"))
                return {"session_name": name}
            case "bash_session":
                return self._type(params)
        self._container.note([f"inspect {method}"])
        raise Refusal(f"of the tools that Inspect injects, vshvm lacks {method}", METHOD_NOT_FOUND)

    def _type(self, params: dict[str, Any]) -> str:
        if not (shell := self._shells.get(name := params["session_name"])):
            raise Refusal(f"there is no session {name}", SESSION_NOT_FOUND)
        if params.get("restart"):
            self._shells[name] = shell.restart()
            return "Bash session restarted."
        shell.type(params.get("input", ""))
        return shell.read(params["wait_for_output"], params["idle_timeout"], params["max_output_bytes"])

    def _edit(self, params: dict[str, Any]) -> str:
        user = _account(params.pop("_run_as", None))
        files, path = self._container.files(user), posixpath.normpath(self._container.path(params["path"]))
        if params["command"] == "undo_edit":
            if not (earlier := self._earlier.get(path)):
                raise Refusal(f"there is no edit of {path} to undo")
            if (content := earlier[-1]) is None:
                files.remove(path)
            else:
                files.write(path, content)
            earlier.pop()
            return f"The last edit of {path} has been undone."
        is_edit = params["command"] != "view"
        before = files.read_bytes(path) if is_edit and files.exists(path) else None
        result = self._container.call_file_tool("str_replace_based_edit_tool", params | {"path": path}, user)
        if result.is_error:
            raise Refusal(result.text)
        if is_edit:
            self._earlier[path] = [*self._earlier.get(path, ()), before][-EDITS_TO_UNDO:]
        return result.text


def _account(given: object) -> str | None:
    """Inspect names an account, or else describes the default one."""
    return given if isinstance(given, str) else None
