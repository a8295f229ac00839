"""What the API is sent: bodies and query parameters."""

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from coordinator.api.desk import Viewpoint
from coordinator.api.listing import Filter
from coordinator.store.passes import Role
from coordinator.teaching.lessons import Lesson
from corrobit.config import Duration, Model

MAX_COMMENT = 10_000
MAX_ENDED = 10_000


class Body(Model):
    # FastAPI warns of a body whose model is not built yet.
    model_config = ConfigDict(defer_build=False, str_max_length=MAX_COMMENT)


# Ignored, a misspelt filter would give a script every incident. The console's pages stay lenient,
# since mail and chat programs add parameters to links.
class ExactFilter(Filter, extra="forbid"):
    pass


class ExactViewpoint(Viewpoint, extra="forbid"):
    pass


class Selection(BaseModel, extra="forbid"):
    scope: str | None = None
    failure: str | None = None
    ended: int = Field(default=0, ge=0, le=MAX_ENDED)


class Note(Body):
    comment: str = Field(default="", max_length=MAX_COMMENT)


class NewSilence(Note):
    scope: str | None = None
    failure: str | None = None
    start: AwareDatetime | None = None
    end: AwareDatetime | None = None
    duration: Duration | None = None


class NewLabel(Note):
    failure: str | None = Field(default=None, description="By default, the incident's own.")
    false_alarm: bool = False


class NewLesson(Lesson, Body):
    over: Duration = Field(default=7 * 86400, description="How much history a preview replays.")


class NewToken(Body):
    name: str
    role: Role = "operator"


class Login(Body):
    token: str = Field(max_length=200)
