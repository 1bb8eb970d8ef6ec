"""HTTP refusals, in the body that OpenAI's clients expect."""

from starlette.responses import JSONResponse

WARNINGS_HEADER = "Parakeet-Warnings"


def error_response(status: int, message: str, code: str, param: str | None = None) -> JSONResponse:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return JSONResponse({"error": {"message": message, "type": kind, "param": param, "code": code}}, status)
