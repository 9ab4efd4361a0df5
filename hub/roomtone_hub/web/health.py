"""The route that says whether the hub and what it depends on are well."""

from fastapi import APIRouter

from roomtone_hub.app.hub import Hub


def health_routes(hub: Hub) -> APIRouter:
    routes = APIRouter()

    @routes.get("/health")
    async def health() -> dict[str, object]:
        parts = hub.health.statuses()
        return {"ok": all(part.ok for part in parts), "parts": [part._asdict() for part in parts]}

    return routes
