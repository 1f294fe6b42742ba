import asyncio
import unittest

from vshvm import AsyncSandbox, Sandbox


async def twice(context):
    async for part in context:
        await context.write(part * 2)


class Asyncio(unittest.IsolatedAsyncioTestCase):
    async def test_calls_run_in_order(self):
        sandbox = AsyncSandbox()
        results = await asyncio.gather(*(sandbox.exec(f"sleep 0.00{n % 3}; echo $((n++))") for n in range(50)))
        self.assertEqual([int(result.stdout) for result in results], list(range(50)))

    async def test_cancelling_ends_the_call_and_keeps_the_session(self):
        async with AsyncSandbox(limits={"time": None}) as sandbox:
            await sandbox.exec("x=kept")
            with self.assertRaises(TimeoutError):
                await asyncio.wait_for(sandbox.exec("while :; do :; done"), 0.05)
            self.assertEqual((await sandbox.exec("echo $x")).stdout, "kept\n")

    async def test_many_sandboxes_wait_at_once(self):
        barrier = asyncio.Barrier(50)

        async def meet(context):
            await barrier.wait()
            return "met"

        results = await asyncio.gather(*(AsyncSandbox(commands={"meet": meet}).exec("meet") for _ in range(50)))
        self.assertEqual({result.stdout for result in results}, {"met"})

    async def test_coroutines_run_on_this_loop(self):
        loops, parts = [], []

        async def fetch():
            loops.append(asyncio.get_running_loop())
            return b"a"

        async def receive(part):
            loops.append(asyncio.get_running_loop())
            parts.append(part)

        fork = await AsyncSandbox(files={"f": fetch}, commands={"twice": twice}).fork()
        await fork.exec("cat f | twice | twice", on_stdout=receive)
        self.assertEqual((b"".join(parts), set(loops)), (b"aaaa", {asyncio.get_running_loop()}))
        self.assertEqual((await fork.call_tool("read_file", {"path": "f"})).text, "a")

    async def test_a_killed_command_is_cancelled(self):
        cancelled = asyncio.Event()

        async def hang(context):
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        sandbox = AsyncSandbox(commands={"hang": hang})
        self.assertEqual((await sandbox.exec("timeout 0.1 hang")).exit_code, 124)
        await asyncio.wait_for(cancelled.wait(), 20)


class WithoutALoop(unittest.TestCase):
    def test_coroutines_get_a_loop_of_their_own(self):
        sandbox = Sandbox(files={"f": lambda: asyncio.sleep(0, "b")}, commands={"twice": twice})
        self.assertEqual(sandbox.exec("twice <f").stdout, "bb")
