"""`vshvm mcp` through the official Python client. mcp.test.mjs has the rest."""

import subprocess
import unittest

from mcp import Client, StdioServerParameters
from program import VSHVM

MODES = ["2026-07-28", "legacy", "auto"]


class PythonClient(unittest.IsolatedAsyncioTestCase):
    async def check_state_lasts(self, server, mode):
        async with Client(server, mode=mode) as client:
            self.assertEqual((await client.list_tools()).tools[0].name, "bash")
            first = await client.call_tool("write_file", {"path": "f", "content": "é"})
            handle = {name: value for name, value in first.structured_content.items() if name == "sandbox"}
            second = await client.call_tool("bash", {"command": "cat f", **handle})
            self.assertEqual(second.structured_content["stdout"], "é")
            self.assertEqual(client.protocol_version, "2025-11-25" if mode == "legacy" else "2026-07-28")

    async def test_stdio(self):
        for mode in MODES:
            await self.check_state_lasts(StdioServerParameters(command=str(VSHVM), args=["mcp", "--no-config"]), mode)

    async def test_http(self):
        command = [VSHVM, "mcp", "--no-config", "--transport", "http", "--addr", "127.0.0.1:0"]
        server = self.enterContext(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.addCleanup(server.kill)
        url = server.stderr.readline().split()[-1]
        for mode in MODES:
            await self.check_state_lasts(url, mode)
