"""Text as unit vectors, from the built-in models or from an OpenAI-compatible endpoint."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence

import httpx
import numpy as np

from roomtone_hub.config.memory import Embeddings
from roomtone_hub.language.embedder import Embedder, Floats, Retriever
from roomtone_hub.llm.endpoint import authorization
from roomtone_hub.support.health import Status
from roomtone_hub.support.limited_replies import limited_client
from roomtone_models.errors import ModelError

BATCH_WITHIN_S = 60
RETRIEVER_SHARE = 0.75  # an equal say, as E5's cosines spread a third as wide as MiniLM's
RETRIEVER_FLOOR = 0.72  # E5's cosine for texts that are unrelated


class EmbeddingFailed(Exception):
    """Memory is searched by its words alone until the embedder is back."""


class Vectors(ABC):
    name: str  # stored with each vector, as those of two models cannot be compared
    is_remote = False

    @abstractmethod
    async def embed(self, texts: Sequence[str], is_query: bool = False) -> list[Floats]: ...

    def nearness(self, vectors: Floats, other: Floats) -> Floats:
        """For ranking: about 0 for texts that are unrelated, and at most 1."""
        return vectors @ other

    def likeness(self, vectors: Floats, other: Floats) -> Floats:
        """For judging whether a text is close enough."""
        return vectors @ other


class BuiltIn(Vectors):
    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self.name = embedder, f"built-in {embedder.folder.name}"

    async def embed(self, texts: Sequence[str], is_query: bool = False) -> list[Floats]:
        return await asyncio.to_thread(lambda: [self._embedder.embed(text) for text in texts])


class Paired(Vectors):
    """Two models' vectors, end to end. They err on different questions, so both beat either."""

    def __init__(self, embedder: Embedder, retriever: Retriever) -> None:
        self._embedder, self._retriever = embedder, retriever
        self.name = f"built-in {embedder.folder.name} and {retriever.folder.name}"

    async def embed(self, texts: Sequence[str], is_query: bool = False) -> list[Floats]:
        def by_embedder() -> Floats:
            return np.array([self._embedder.embed(text) for text in texts], np.float32)

        def by_retriever() -> Floats:
            return np.array([self._retriever.embed(text, is_query) for text in texts], np.float32)

        works = (by_embedder, by_retriever)
        try:
            if is_query:  # someone is waiting, so it may have two cores
                first, second = await asyncio.gather(*map(asyncio.to_thread, works))
            else:
                first, second = [await asyncio.to_thread(work) for work in works]
        except ModelError as error:
            raise EmbeddingFailed(str(error)) from error
        return list(
            np.hstack([first * (1 - RETRIEVER_SHARE) ** 0.5, second * RETRIEVER_SHARE**0.5])
        )

    def nearness(self, vectors: Floats, other: Floats) -> Floats:
        floor = RETRIEVER_SHARE * RETRIEVER_FLOOR
        return np.maximum((vectors @ other - floor) / (1 - floor), 0, dtype=np.float32)

    def likeness(self, vectors: Floats, other: Floats) -> Floats:
        """The embedder's cosine alone: to the retriever, everything is fairly close."""
        half = len(other) // 2  # the two are of one length
        return np.asarray(vectors[:, :half] @ other[:half] / (1 - RETRIEVER_SHARE), np.float32)


def built_in(embedder: Embedder, retriever: Retriever | None) -> Vectors:
    return Paired(embedder, retriever) if retriever else BuiltIn(embedder)


class RemoteVectors(Vectors):
    is_remote = True

    def __init__(self, settings: Embeddings) -> None:
        self._model = settings.name
        self._url = f"{settings.url}/embeddings"
        self.name = f"{settings.name} at {settings.url}"
        self._http = limited_client(
            headers=authorization(settings.key),
            timeout=None,  # its timeouts are for each read, and `embed` has one for them all
            trust_env=False,  # a proxy must never see the facts
        )
        self._fault = ""

    async def embed(self, texts: Sequence[str], is_query: bool = False) -> list[Floats]:
        try:
            async with asyncio.timeout(BATCH_WITHIN_S):
                body = {"model": self._model, "input": list(texts)}
                response = (await self._http.post(self._url, json=body)).raise_for_status()
            vectors = _unit_vectors(response, len(texts))
        except asyncio.CancelledError:  # the caller gave up
            self._fault = "it is too slow"
            raise
        except httpx.HTTPStatusError as error:
            self._fault = f"it answered {error.response.status_code}"
        except (httpx.HTTPError, TimeoutError):
            self._fault = "it does not answer"
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            self._fault = "its answer holds no embeddings"
        else:
            self._fault = ""
            return vectors
        raise EmbeddingFailed(self.status().detail)

    def status(self) -> Status:
        if not self._fault:
            return Status("embeddings", True, f"Memory is searched with {self.name}.")
        cure = "Check `url` and `name` under [memory.embeddings]"
        return Status("embeddings", False, f"Cannot use {self.name}: {self._fault}. {cure}.")

    async def aclose(self) -> None:
        await self._http.aclose()


def _unit_vectors(response: httpx.Response, count: int) -> list[Floats]:
    items = sorted(response.json()["data"], key=lambda item: item["index"])
    vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if (
        vectors.ndim != 2
        or len(vectors) != count
        or not (np.isfinite(lengths) & (lengths > 0)).all()
    ):
        raise ValueError("not one vector for each text")
    return list(vectors / lengths)
