"""The route that says whether the hub and what it depends on are well."""

from fastapi import APIRouter

from roomtone_hub.support.health import Health


def health_routes(health: Health) -> APIRouter:
    routes = APIRouter()

    @routes.get("/health", name="health")
    async def health_of_parts() -> dict[str, object]:
        parts = health.statuses()
        return {"ok": all(part.ok for part in parts), "parts": [part._asdict() for part in parts]}

    return routes
