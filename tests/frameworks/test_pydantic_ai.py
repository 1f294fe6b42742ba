import pytest
from pydantic_ai.workspaces import WorkspaceOutputLimitError
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite
from vshvm.frameworks.pydantic_ai import VshvmWorkspace


class TestConformance(WorkspaceBackendSuite):
    @pytest.fixture
    def owner(self):
        return VshvmWorkspace()

    @pytest.fixture
    def backend(self, owner):
        return owner.backend()

    @pytest.fixture
    def fresh_backend(self, owner):
        return owner.backend

    @pytest.fixture
    def attach_backend(self, owner):
        return owner.backend

    @pytest.fixture
    def destroy_environment(self, owner):
        async def destroy(backend):
            owner.destroy(backend.ref)

        return destroy


def test_the_example(run_example):
    assert run_example("with_pydantic_ai.py") == "There are 2\n"


@pytest.mark.anyio
async def test_gaps_are_raised_and_kept():
    owner = VshvmWorkspace(limits={"output": 100})
    backend = owner.backend()
    with pytest.raises(WorkspaceOutputLimitError):
        await backend.run("gcc 2>/dev/null; yes", shell=True)
    assert vars(owner.container(backend.ref).gaps) == {"unsupported": ["gcc"], "limits": ["output"]}
