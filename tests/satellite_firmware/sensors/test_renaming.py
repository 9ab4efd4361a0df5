import httpx
import pytest

from tests.kit.quiet_hub import paired_satellite, quiet_hub


@pytest.mark.real_time
@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
async def test_a_name_that_is_gone_is_not_averaged_in(tmp_path, method):
    async with quiet_hub(tmp_path) as hub, paired_satellite(await hub.pairing.invite("den", "Old")):
        hub.readings.report("den", "Old", "temperature", 10)
        bearer = {"Authorization": f"Bearer {(tmp_path / 'data/api-token').read_text()}"}
        async with httpx.AsyncClient(headers=bearer, trust_env=False) as client:
            url = f"http://127.0.0.1:{hub.http_port}/api/satellites/old"
            assert (await client.request(method, url, json={"name": "New"})).is_success
        hub.readings.report("den", "New", "temperature", 20)
        assert hub.readings.by_room("temperature")["den"].value == 20
