"""Starting the lists that are kept in step with Home Assistant."""

from roomtone_hub.app.services import Services
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.skills.lists.skill import spoken_name
from roomtone_hub.support.health import Health


def sync_lists(services: Services, health: Health) -> None:
    """Call it once the lists are loaded."""
    config = services.config
    for written, entity in config.home_assistant.lists.items():
        from roomtone_hub.connectors.home_assistant.todo import ListSync, TodoList

        twin = TodoList(Connection(config.data_dir, HOME_ASSISTANT).login(), entity)
        sync = ListSync(services.lists, spoken_name(written, services.language), twin)
        health.append(sync.status)
        services.tasks.start(sync.keep())
