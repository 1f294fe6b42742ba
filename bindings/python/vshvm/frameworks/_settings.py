"""The options of an Image, for the frameworks that keep theirs in files and logs."""

from pydantic import BaseModel, ConfigDict

from ..containers import Image


class Settings(BaseModel):
    """Each means what it does in ImageOptions."""

    model_config = ConfigDict(extra="forbid")

    base: str | None = None
    dockerfile: str | None = None
    image: str | None = None
    plugins: list[str] | None = None
    host_programs: str | list[str] | None = None
    host_root: str | None = None
    wheels: str | None = None
    limits: dict[str, int | float | str | None] | None = None
    user: str | None = None
    cwd: str | None = None
    env: dict[str, str] | None = None

    def to_image(self) -> Image:
        return Image(**self.model_dump(include=set(Settings.model_fields)))

    def __hash__(self) -> int:
        return hash(self.model_dump_json())
