from playwright.async_api import expect

from tests.kit.browser import button, card, double_tap, signed_in_page, toy_hub, visit
from tests.kit.rooms import until


async def test_a_double_tap_takes_one_item_and_any_tab_brings_it_back(tmp_path):
    items = ("milk", "eggs", "tea", "rice")
    async with signed_in_page(toy_hub(tmp_path), has_touch=True) as page:
        lists = page.hub.lists
        await lists.write("shopping", items)
        await visit(page, "Lists")
        for item, touch in (("milk", False), ("tea", True)):
            tick = button(page, f"Tick off {item}")
            await double_tap(page, tick, expect(tick).to_be_hidden, touch)
        await button(page, "Undo").click()
        await until(lambda: lists.lists["shopping"] == items[1:])

        await button(page, "Delete the list shopping").click()
        await expect(card(page, "Shopping")).to_be_hidden()
        await page.reload()
        await page.get_by_text("Recently removed (2)").click()
        await button(page, "Bring back The list “shopping”").click()
        await expect(card(page, "Shopping")).to_be_visible()
        await button(page, "Bring back “milk”, from shopping").click()
        await expect(page.get_by_text("Recently removed")).to_be_hidden()
        assert lists.lists["shopping"] == items
