"""The requests that change something. Each takes an optional JSON object, and gives the status."""

from collections.abc import Awaitable, Callable

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from surgicue.domain.errors import SurgicueError
from surgicue.domain.nurse import Nurse
from surgicue.live.theatre import Theatre, WrongState

MOST_JSON_BYTES = 16_000


class Command(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    case: str | None = None
    """If it is given, a page that has fallen behind cannot act on the next patient's case."""


class _Phase(Command):
    phase: str | None


class _Arm(Command):
    despite_replay: bool = False
    arm_code: str | None = None


class _Ask(Command):
    station: str
    instrument: str


async def command_in[C: Command](request: Request, kind: type[C]) -> C:
    try:
        return kind.model_validate_json(await request.body() or b"{}")
    except ValidationError as error:
        fault = error.errors()[0]
        raise SurgicueError(f"{'.'.join(map(str, fault['loc'])) or 'The body'}: {fault['msg']}.") from error


def command_routes(theatre: Theatre) -> list[Route]:
    def nurse() -> Nurse:
        if theatre.nurse is None:
            raise WrongState("There is no robot; start the server with --ros or --ros-bridge.")
        return theatre.nurse

    def nurse_in(case: str | None) -> Nurse:
        theatre.current(case)
        return nurse()

    def route[C: Command](path: str, kind: type[C], act: Callable[[C], None]) -> Route:
        async def endpoint(request: Request) -> Response:
            await run_in_threadpool(act, await command_in(request, kind))
            return JSONResponse(theatre.status())

        return Route(path, endpoint, methods=["POST"], max_body_size=MOST_JSON_BYTES)

    def at_once(act: Callable[[Nurse], None]) -> Callable[[Request], Awaitable[Response]]:
        """Making the arm safe waits for no thread, and no body can spoil it."""

        async def endpoint(_: Request) -> Response:
            act(nurse())
            return JSONResponse(theatre.status())

        return endpoint

    return [
        route("/api/case/start", Command, lambda asked: theatre.start_case(asked.case)),
        route("/api/case/carry-on", Command, lambda asked: theatre.carry_on(asked.case)),
        route("/api/case/end", Command, lambda asked: theatre.end_case(asked.case)),
        route("/api/case/phase", _Phase, lambda asked: theatre.correct(asked.phase, asked.case)),
        route(
            "/api/robot/arm",
            _Arm,
            lambda asked: nurse_in(asked.case).arm(asked.despite_replay, asked.arm_code),
        ),
        route(
            "/api/robot/ask", _Ask, lambda asked: nurse_in(asked.case).ask(asked.station, asked.instrument)
        ),
        Route("/api/robot/disarm", at_once(lambda each: each.disarm()), methods=["POST"]),
        Route("/api/robot/stop", at_once(lambda each: each.stop()), methods=["POST"]),
    ]
