"""From a real agent's compaction to the page of `report --html`."""

import pytest

from tests.e2e.scenario import assert_restored, compact_once
from tests.support.browser import launched, report_pages, texts, totals
from tests.support.run import kit_json

pytestmark = pytest.mark.real


@pytest.mark.parametrize("name", ["claude", "copilot", "codex"])  # Gemini does not log the brief
def test_a_delivered_brief_shows_on_the_page(protected, repo, name):
    assert_restored(compact_once(protected(name)))
    (compaction,) = kit_json("report")["compactions"]

    with launched() as browser, report_pages(browser) as open_report:
        page = open_report()
        page.select_option("[name=agent]", name)
        page.select_option("[name=project]", repo.name)

        assert totals(page) == {"sessions": 1, "compactions": 1, "delivered": 1, "known": 1, "failed": 0}
        assert compaction["session"] in page.inner_text(".identity")
        assert texts(page, ".missed") == ["0 of 1"]
        page.wait_for_selector(".mark.delivered")
        page.press(".plot", "ArrowRight")
        assert "Brief yes" in page.inner_text(".readout")
        assert "billing tables" not in page.content()

        assert "billing tables" in open_report("--with-text").inner_text(".opener")
