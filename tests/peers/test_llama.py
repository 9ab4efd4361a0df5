"""A real llama.cpp with SmolLM2-1.7B-Instruct rescues what the grammar missed."""

import pytest

from benchmarks.rescue import ASKER, in_brief, planning_with
from tests.kit import llama

pytestmark = [pytest.mark.real_time, pytest.mark.needs("llama-server")]

REQUESTS = {
    "snuff the desk lamp for me": ["lights.off Desk Lamp"],
    "nudge the thermostat along to 22 degrees": ["device.set Thermostat 22"],
    "should we nix the iron?": ["device.query Iron"],
    "don't snuff the desk lamp": ["chat"],
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with llama.serving(llama.SMALL, tmp_path_factory.mktemp("llama") / "log") as server:
        yield server.entry


@pytest.mark.parametrize("text", REQUESTS)
async def test_its_steps_fit_the_schema_and_the_words(model, tmp_path, text):
    async with planning_with(tmp_path, model) as responder:
        missed = responder.plan(text, ASKER)
        assert missed.is_missed
        plan = await responder.second_try(missed, ASKER)
        assert in_brief(plan.steps) == REQUESTS[text]
        assert not any(step.missing for step in plan.steps)
