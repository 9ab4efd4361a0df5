"""The routes behind the web page (docs/dashboard.md)."""

from fastapi import APIRouter

from roomtone_hub.app.hub import Hub
from roomtone_hub.web.dashboard.lists import list_routes
from roomtone_hub.web.dashboard.live import live_routes
from roomtone_hub.web.dashboard.rooms import room_routes
from roomtone_hub.web.dashboard.schedule import schedule_routes
from roomtone_hub.web.dashboard.stock import stock_routes
from roomtone_hub.web.dashboard.turns import search_routes


def dashboard_routes(hub: Hub) -> APIRouter:
    routes = APIRouter()
    parts = (live_routes, room_routes, search_routes, schedule_routes, list_routes, stock_routes)
    for part in parts:
        routes.include_router(part(hub))
    return routes
