"""GitHub's ways of saying no."""

MAX_TEXT = 65_535


class Refused(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.headers = headers or {}


def not_found() -> Refused:
    return Refused(404, "Not Found")


def require(condition: object, message: str) -> None:
    if not condition:
        raise Refused(422, message)


def require_text(field: str, text: str) -> None:
    require(text.strip(), f"{field} cannot be blank")
    require(len(text) <= MAX_TEXT + 1, f"{field} is too long (maximum is {MAX_TEXT + 1} characters)")
