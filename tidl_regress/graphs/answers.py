"""Triggers and rules ask the same things of a node. While no graph changes, each is worked out once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

Asked = ParamSpec("Asked")
Answer = TypeVar("Answer")


class _Answers(dict[Callable[..., Any], Callable[..., Any]]):
    def __missing__(self, question: Callable[..., Any]) -> Callable[..., Any]:
        return self.setdefault(question, cache(question))


_answers: ContextVar[_Answers | None] = ContextVar("answers", default=None)


@contextmanager
def unchanging() -> Iterator[None]:
    """A promise to edit no graph inside the block."""
    outer = _answers.get()
    token = _answers.set(_Answers() if outer is None else outer)
    try:
        yield
    finally:
        _answers.reset(token)


def answered_once(question: Callable[Asked, Answer]) -> Callable[Asked, Answer]:
    """Inside `unchanging`, all who ask share the answer, so none may alter it."""

    @wraps(question)
    def ask(*args: Asked.args, **kwargs: Asked.kwargs) -> Answer:
        answers = _answers.get()
        answer: Answer = (question if answers is None else answers[question])(*args, **kwargs)
        return answer

    return ask
