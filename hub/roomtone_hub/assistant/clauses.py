"""A model's stream, a clause at a time, so that each can be checked and then spoken."""

from collections.abc import AsyncGenerator, AsyncIterator

from roomtone_hub.language.clauses import ClauseSplitter
from roomtone_hub.language.language import Language


async def in_clauses(pieces: AsyncIterator[str], language: Language) -> AsyncGenerator[str]:
    """Each keeps the spaces and marks before it, so that together they are the text as written."""
    splitter, written = ClauseSplitter(language, starts_early=True), ""

    def cut(clause: str) -> str:
        nonlocal written
        end = 0
        for word in clause.split():
            end = written.index(word, end) + len(word)
        clause, written = written[:end], written[end:]
        return clause

    has_words = False
    async for piece in pieces:
        written += piece
        for clause in splitter.feed(piece):
            has_words = True
            yield cut(clause)
    for clause in splitter.finish():
        has_words = True
        yield cut(clause)
    if has_words and written.strip():
        yield written.rstrip()
