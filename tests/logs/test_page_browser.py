"""The page of `report --html`, as a reader uses it in Chromium and in Firefox."""

import os
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from compactkit.core.events import MARKER
from tests.support.browser import launched, report_pages, texts, totals
from tests.support.logs import ClaudeLog, CopilotLog
from tests.support.run import kit, kit_json, write

pytestmark = pytest.mark.real

MARKUP = '"><img src=x onerror="document.title=1"></script>'
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
NAMES = "#sessions .opener"
DAY = 24 * 60 * 60


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with launched(request.param) as started:
        yield started


@pytest.fixture
def report(browser):
    with report_pages(browser) as open_report:
        yield lambda *arguments, **options: open_report("logs", *arguments, **options)


def november(day):
    return datetime(2026, 11, day, 9, tzinfo=UTC)


def claude(name, day=1, cwd="/srv/shop", compactions=1, before=167_000, delivered=True):
    log = ClaudeLog(name, cwd, november(day)).chat("Go.")
    for _ in range(compactions):
        log.compact(before=before)
        if delivered:
            log.hook(MARKER)
        log.reply()
    log.save(f"logs/{name}.jsonl")
    return log


def failing_hook(name, day):
    log = ClaudeLog(name, "/srv/shop", november(day)).chat("Go.").compact()
    log.attachment(type="hook_non_blocking_error", hookEvent="SessionStart", command="sh .compactkit/hook.sh")
    log.reply().save(f"logs/{name}.jsonl")


def one_compaction_a_day(name):
    """From 2 to 5 November, at 110k, 120k, 130k and 140k."""
    log = ClaudeLog(name, "/srv/shop", november(1)).chat("Go.")
    for before in range(110_000, 150_000, 10_000):
        log.reply(tokens=before - 5_000).compact(before=before, pause=DAY).hook(MARKER).reply()
    log.save(f"logs/{name}.jsonl")
    return log


def pick_dates(page, first, last):
    page.select_option("[name=period]", "range")
    page.fill("[name=from]", first)
    page.fill("[name=to]", last)


def travel(page, steps):
    """Back or Forward. In Firefox, Playwright's `go_back` waits for a load that a change of hash does not cause."""
    page.evaluate("steps => new Promise(done => { onpopstate = () => done(); history.go(steps); })", steps)


def save_without_request_sizes(log):
    for row in log.rows:
        row.get("message", {}).pop("usage", None)
    log.save(f"logs/{log.id}.jsonl")


def lines(page):
    """The x and y of each point, for each line of the open chart."""
    page.wait_for_selector(".plot svg")
    paths = [line.get_attribute("points") for line in page.locator(".plot polyline").all()]
    return [[tuple(map(float, point.split(","))) for point in path.split()] for path in paths]


def drawn(page):
    """The open chart's caption, its number of marks, and the number of drops in its line."""
    (line,) = lines(page)
    drops = sum(later > earlier + 20 for (_, earlier), (_, later) in pairwise(line))
    return page.inner_text(".caption"), page.locator(".mark").count(), drops


def test_filters_are_exact_and_keep_projects_of_the_same_name_apart(report):
    for name, cwd in (("a", "/srv/work/api"), ("b", "/srv/forks/api"), ("c", "/srv/shop"), ("d", "/srv/workshop")):
        claude(name, cwd=cwd)
    CopilotLog("e", "/srv/blog").chat("Go.").save("logs/e/events.jsonl")
    write(
        "logs/f.jsonl", '{"type":"session","version":3,"id":"f","timestamp":"2026-11-01T09:00:00Z","cwd":"/srv/blog"}\n'
    )
    page = report()
    projects = page.locator("[name=project] option").all_text_contents()
    assert projects == ["All", "forks/api", "work/api", "blog", "shop", "workshop"]
    for project, name in (("work/api", "a"), ("forks/api", "b"), ("shop", "c")):
        page.select_option("[name=project]", project)
        assert texts(page, NAMES) == [name]
    page.click("text=Clear the filters")
    page.select_option("[name=agent]", "pi")
    assert texts(page, NAMES) == ["f"]
    page.click("text=Clear the filters")
    for words, names in (("pi", ["f"]), ("SHOP", ["c"]), ("api forks", ["b"]), ("(*[\\", [])):
        page.fill("[name=search]", words)
        assert texts(page, NAMES) == names
    assert texts(page, ".shown") == ["No session matches these filters."]


def test_every_count_equals_the_terminals_and_the_jsons(report):
    claude("a", compactions=6)
    claude("b", delivered=False)
    failing_hook("c", 2)
    ClaudeLog("a", "/srv/shop", subagent="helper").chat("Go.").compact().reply().save("logs/a/subagents/agent-1.jsonl")
    copilot = CopilotLog("d", "/srv/shop").chat("Go.").compact(success=False, error="No.").compact().reply()
    copilot.row("session.truncation", preTruncationTokensInMessages=41_000)
    copilot.subagent = "never-compacted"
    copilot.reply().save("logs/d/events.jsonl")
    page, data = report(), kit_json("report", "logs")
    expected = data["totals"]
    assert totals(page) == {
        "sessions": expected["sessions"],
        "subagents": 1,
        "compactions": expected["summary"],
        "delivered": expected["briefs_delivered"],
        "known": expected["briefs_known"],
        "failed": expected["failed"],
    }
    assert page.inner_text("#headline") in " ".join(kit("report", "logs").output.split())
    per_session = [str(session["compactions"]) for session in data["sessions"]]
    assert sorted(texts(page, ".compactions")) == sorted(per_session)
    assert page.locator(".notice li").count() == len(data["notices"])
    page.click(".views >> text=Events")
    assert page.locator("#events tbody").count() == len(data["compactions"])


def test_a_range_of_dates_narrows_the_totals_the_rows_and_the_chart(report):
    one_compaction_a_day("long")
    failing_hook("later", 20)
    page = report()
    pick_dates(page, "2026-11-03", "2026-11-04")
    assert (totals(page)["sessions"], totals(page)["compactions"]) == (1, 2)
    assert texts(page, ".session .number") == ["", "2", "0 of 2", "135k"]
    assert drawn(page) == ("peak 135k · 2 compactions", 2, 2)
    assert texts(page, "#notices .card") == ["Nothing needs action in these sessions."]
    page.fill("[name=to]", "2026-11-01")
    assert texts(page, "#filtered span") == ["The range ends before it begins."]


def test_each_day_of_a_long_session_keeps_its_peak(report):
    log = ClaudeLog("a", start=november(1))
    for request in range(3_000):  # one every five minutes, for ten days
        log.tick(299)
        log.reply(tokens={700: 90_000, 780: 80_000, 2_000: 150_000}.get(request, 20_000 + request % 7))
    log.save("logs/a.jsonl")
    page = report()
    assert page.locator(".plot polyline").get_attribute("points").count(",") < 200
    for day, peak in (("2026-11-03", "90k"), ("2026-11-04", "80k"), ("2026-11-05", "20k"), ("2026-11-08", "150k")):
        pick_dates(page, day, day)
        assert texts(page, ".peak") == [peak]


def test_a_log_without_times_or_sizes_still_has_its_rows(report):
    log = ClaudeLog("a").chat("Go.").compact(before=None, postTokens=None)
    for row in log.rows:
        del row["timestamp"]
    log.rows = [row for row in log.rows if row["type"] != "assistant"]
    log.save("logs/a.jsonl")
    page = report()
    assert texts(page, ".session :is(.last, .number)") == ["?", "", "1", "-", "-"]
    assert texts(page, ".no-chart") == ["The log records no context size for this time."]


def test_recent_days_count_back_from_the_day_of_writing(report):
    for name, days in (("new", 2), ("old", 20)):
        ClaudeLog(name, start=datetime.now(UTC) - timedelta(days=days)).chat("Go.").save(f"logs/{name}.jsonl")
    page = report()
    for period, names in (("Last 7 days", ["new"]), ("Last 30 days", ["new", "old"]), ("Today", [])):
        page.select_option("[name=period]", label=period)
        assert texts(page, NAMES) == names


def test_times_and_dates_are_the_writers_in_any_time_zone_of_the_reader(report, request):
    request.addfinalizer(time.tzset)
    os.environ["TZ"] = "HST10"
    time.tzset()
    claude("a", day=2)
    page = report(timezone_id="Asia/Tokyo")
    os.environ["TZ"] = "UTC"
    pick_dates(page, "2026-11-01", "2026-11-01")
    assert texts(page, ".last") == texts(page, ".detail tbody td:first-child") == ["2026-11-01 23:30"]


def test_notices_are_grouped_with_the_most_urgent_and_the_newest_first(report):
    claude("worn", day=28, compactions=5)
    for day in range(1, 8):
        failing_hook(f"day-{day}", day)
    page = report()
    groups = texts(page, ".notice > summary b")
    assert groups == ["Our hook failed", "Compacted many times"]
    assert texts(page, ".notice a") == ["day-7", "day-6", "day-5"]
    assert len(texts(page, ".notice .fix")) == 1
    page.click("text=Show all 7")
    page.click(".notice a >> text=day-1")
    assert texts(page, ".is-open .opener") == [page.evaluate("document.activeElement.textContent")] == ["day-1"]
    assert "hook failed" in page.inner_text(".detail .advice")
    page.click(".opener >> text=worn")
    assert "compactkit launch --from worn" in texts(page, ".advice code")


def test_a_brief_that_never_arrived_comes_first_for_each_session_that_lacked_it(report):
    claude("a", delivered=False)
    claude("worn", day=2, compactions=5, delivered=False)
    claude("b", cwd="/srv/blog")
    page = report()
    assert texts(page, ".notice > summary b") == ["The brief has never arrived", "Compacted many times"]
    assert texts(page, "#notices code") == ["compactkit init"]
    pick_dates(page, "2026-11-01", "2026-11-01")
    assert texts(page, ".notice > summary b") == ["The brief has never arrived"]
    page.select_option("[name=project]", "blog")
    assert texts(page, "#notices .card") == ["Nothing needs action in these sessions."]


def test_sizes_that_are_not_logged_are_a_gap(report):
    log = ClaudeLog("a").chat("Go.")
    for _ in range(3):
        log.compact(postTokens=None).chat("Go on.")
    save_without_request_sizes(log)
    page = report()
    assert [len(line) for line in lines(page)] == [1, 1, 1]
    assert page.locator(".plot .area").count() == 0
    assert page.locator(".gap").all_text_contents() == ["not logged"] * 3
    page.locator(".gap").nth(1).hover()
    assert page.inner_text(".readout") == "Size not logged"
    page.press(".plot", "Home")
    assert "Before 167k · After not logged" in page.inner_text(".readout")


@pytest.mark.parametrize("times", [1, 2])
def test_a_drop_is_upright_and_no_line_leads_to_the_next(report, times):
    log = ClaudeLog("a").chat("Go.")
    for _ in range(times):
        log.compact(before=999_000, postTokens=18_000)
    save_without_request_sizes(log)
    drops = lines(report())
    assert len(drops) == times
    for (top_x, top_y), (bottom_x, bottom_y) in drops:
        assert top_x == bottom_x
        assert bottom_y - top_y > 140


def test_the_line_breaks_at_a_compaction_with_no_size_after_but_not_at_a_failed_one(report):
    log = ClaudeLog("a").chat("Go.").user("<local-command-stderr>Error during compaction: 500</local-command-stderr>")
    log.reply().compact(postTokens=None).reply().reply().save("logs/a.jsonl")
    assert [len(line) for line in lines(report())] == [3, 2]


def test_a_sessions_link_opens_it_in_a_new_tab(report):
    claude("newest", day=3)
    failing_hook("a&b +%41", 1)
    page = report()
    for link in page.locator("[data-session] a:has-text('a&b')").all():  # in its notice, and in Events
        tab = page.context.new_page()
        tab.goto(link.evaluate("link => link.href"))
        assert texts(tab, ".is-open .opener") == ["a&b +%41"]
    assert len(page.context.pages) == 3


def test_without_request_sizes_the_messages_say_when_a_session_was_active(report):
    log = ClaudeLog("a").chat("Go.").compact()
    for _ in range(2):
        log.tick(DAY)
        log.chat("Go on.")
    save_without_request_sizes(log)
    page = report()
    assert texts(page, ".last") == ["2026-11-03 09:30"]
    for day, names in (("2026-11-02", ["a"]), ("2026-11-03", ["a"]), ("2026-11-04", [])):
        pick_dates(page, day, day)
        assert texts(page, NAMES) == names
    for since, sessions in (("2026-11-03", 1), ("2026-11-04", 0)):
        assert kit_json("report", "logs", "--since", since)["totals"]["sessions"] == sessions


def test_a_loop_is_counted_whole(report):
    log = ClaudeLog("a").chat("Go.").compact().tool().compact()
    for _ in range(7):
        log.hook(MARKER).reply().compact(pause=7)
    log.save("logs/a.jsonl")
    assert texts(report(), ".message")[0].startswith("A loop: 8 compactions in 77 seconds")


@pytest.mark.parametrize("refusal", ["Error: No messages to compact", "Not enough messages to compact."])
def test_having_nothing_to_compact_needs_no_action(report, refusal):
    command = {"commandRun": {"command": "compact"}, "commandOutcome": {"kind": "failed"}}
    log = ClaudeLog("a").row(type="system", subtype="local_command", content=refusal, **command)
    log.chat("Go.").save("logs/a.jsonl")
    page = report()
    assert texts(page, "#notices .card") == ["Nothing needs action in these sessions."]
    assert totals(page)["failed"] == 0


def test_unknown_values_come_last_in_either_order(report):
    claude("a", day=1)
    claude("b", day=2, before=90_000, delivered=False)
    log = ClaudeLog("unknown").user("Go.").compact(trigger=None, before=None, postTokens=None, durationMs=None)
    for row in log.rows:
        del row["timestamp"]
    log.save("logs/unknown.jsonl")
    page = report()
    columns = {"sessions": "missed peak last", "events": "trigger before after next took brief time"}
    for view, names in columns.items():
        page.click(f"[data-view={view}]")
        for name in names.split():
            for _ in range(2):
                page.click(f"#{view} [data-sort={name}]")
                assert texts(page, f"#{view} .name > :first-child")[-1] == "unknown", name


def test_back_returns_to_the_same_place_in_events(report):
    claude("old", compactions=30)
    claude("new", day=5, compactions=40)
    page = report(**LAPTOP)
    page.click("[data-view=events]")
    page.click("#events .more")
    link = page.locator("#events a").nth(50)
    link.scroll_into_view_if_needed()
    place = round(link.bounding_box()["y"])
    link.click()
    assert texts(page, ".is-open .opener") == ["old"]
    travel(page, -1)
    page.wait_for_function(f"() => Math.abs(document.activeElement.getBoundingClientRect().y - {place}) <= 1")
    assert link.evaluate("link => link === document.activeElement")


def test_the_keyboards_readout_is_on_screen(report):
    one_compaction_a_day("a")
    page = report(**LAPTOP)
    page.wait_for_selector(".plot svg")
    page.evaluate("document.querySelector('.plot').scrollIntoView({block: 'end'})")
    page.press(".plot", "ArrowRight")
    readout = page.locator(".readout").bounding_box()
    assert 0 < readout["y"] <= LAPTOP["viewport"]["height"] - readout["height"]


def test_the_headline_says_when_it_ignores_a_filter(report):
    claude("a")
    claude("b", cwd="/srv/blog")
    page = report()
    headline = page.inner_text("#headline")
    assert headline.startswith("2 compactions")
    page.select_option("[name=project]", "blog")
    assert page.inner_text("#headline") == f"Without the filters: {headline}"


def test_the_page_says_what_the_brief_is(report):
    claude("a")
    assert "The brief is what compactkit sends the agent" in report().inner_text("header")


def test_sessions_and_events_can_be_ranked(report):
    claude("newest", day=3, compactions=1, before=900_000)
    claude("most", day=1, compactions=10, before=90_000)
    claude("missed", day=2, compactions=2, before=1_250_000, delivered=False)
    page = report()
    assert texts(page, NAMES) == ["newest", "missed", "most"]
    for heading, names in (
        ("Compactions", ["most", "missed", "newest"]),
        ("Compactions", ["newest", "missed", "most"]),
        ("Briefs missed", ["missed", "newest", "most"]),
        ("Peak", ["missed", "newest", "most"]),
    ):
        page.click(f"#sessions th >> text={heading}")
        assert texts(page, NAMES) == names
    page.click(".views >> text=Events")
    page.click("#events th >> text=Before")
    assert texts(page, "[data-label=Before]")[1:4] == ["1.2M", "900k", "90k"]
    page.click("#events a >> text=missed")
    assert texts(page, ".is-open .peak") == ["1.2M"]


def test_a_chart_has_axes_and_gives_its_details_to_keys_and_taps(report, browser):
    one_compaction_a_day("a")
    page = report(**PHONE)
    page.wait_for_selector(".plot svg")
    assert page.locator(".size-axis text").all_text_contents() == ["0", "50k", "100k", "150k"]
    assert page.locator(".time-axis text").all_text_contents()[:2] == ["09:00", "2026-11-01"]
    for key, before in (("ArrowRight", "110k"), ("ArrowRight", "120k"), ("End", "140k"), ("ArrowLeft", "130k")):
        page.press(".plot", key)
        assert f"Before {before} · After 9k · Next request 20k · Took 42s · Brief yes" in page.inner_text(".readout")
    page.press(".plot", "Shift+Home")
    assert page.inner_text(".readout") == "2026-11-01 09:00 · 20,000 tokens in the context"
    mark = page.locator(".mark line").nth(1).bounding_box()
    # Playwright sends no taps to Firefox.
    tap = page.touchscreen.tap if browser.browser_type.name == "chromium" else page.mouse.click
    tap(mark["x"] + 15, mark["y"] + 100)  # beside the line, and not on it
    assert page.inner_text(".readout").startswith("2026-11-03 09:00 · Trigger auto · Before 120k")


@pytest.mark.parametrize(
    ("since", "expected"),
    [("2026-11-04", ("peak 140k · 2 compactions", 2, 2)), ("2026-11-01", ("peak 140k · 4 compactions", 4, 4))],
)
def test_with_since_the_caption_counts_what_is_drawn(report, since, expected):
    one_compaction_a_day("a")
    assert drawn(report("--since", since)) == expected


def test_a_fork_does_not_draw_the_drops_that_count_for_its_parent(report):
    log = one_compaction_a_day("a")
    log.reply(tokens=30_000).reply(tokens=40_000)
    write("logs/b.jsonl", log.text().replace('"sessionId":"a"', '"sessionId":"b"'))
    assert drawn(report()) == ("peak 40k · 0 compactions", 0, 0)


def test_the_peak_is_no_less_than_any_row(report):
    log = CopilotLog("a").chat("Go.").compact(success=False, error="No.", preCompactionTokens=41_000).reply()
    log.save("logs/a/events.jsonl")
    page = report()
    assert texts(page, ".peak") == [texts(page, "[data-label=Before]")[0]]
    assert page.inner_text(".caption") == f"peak {texts(page, '.peak')[0]} · 0 compactions"
    assert texts(page, ".peak") != ["20k"]


def test_a_summary_is_readable_in_a_narrow_window(report):
    log = ClaudeLog("a", f"/srv/{'long' * 40}").chat("word" * 100).compact(f"{'path/' * 80} and words. " * 5)
    log.reply().save("logs/a.jsonl")
    page = report("--with-text", **PHONE)
    for view in ("Sessions", "Events"):
        page.click(f".views >> text={view}")
        page.click("summary:text('Summary') >> visible=true")
        assert page.locator("pre >> visible=true").bounding_box()["width"] > 280
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_keyboard_reaches_the_table_in_few_stops_and_moves_in_it_with_arrows(report):
    for number in range(100):
        failing_hook(f"s-{number:02}", 1 + number % 28)
    page = report()
    stops = 0
    while not page.evaluate("document.activeElement.matches('.opener')"):
        page.keyboard.press("Tab")
        stops += 1
        assert stops <= 13
    page.reload()
    for key in ("Tab", "Enter", "ArrowDown", "ArrowDown", "Enter"):  # the first stop skips to the table
        page.keyboard.press(key)
    assert texts(page, ".is-open .opener") == [page.evaluate("document.activeElement.textContent")]
    assert texts(page, ".is-open .opener") == texts(page, NAMES)[2:3]
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.className") == "plot"


def test_back_forward_and_reload_keep_the_controls_and_the_rows_in_step(report):
    claude("alpha", day=3)
    claude("beta", day=2)
    claude("gamma", day=1, cwd="/srv/a&b=c #d")
    page = report()

    def seen():
        page.evaluate("new Promise(requestAnimationFrame)")
        return page.input_value("[name=project]"), page.input_value("[name=search]"), texts(page, NAMES)

    steps = [seen()]
    page.select_option("[name=project]", "a&b=c #d")
    steps.append(seen())
    page.select_option("[name=project]", "shop")
    steps.append(seen())
    page.locator("[name=search]").press_sequentially("bet")
    assert [names for _, _, names in steps] == [["alpha", "beta", "gamma"], ["gamma"], ["alpha", "beta"]]
    page.reload()
    assert seen() == ("shop", "bet", ["beta"])
    for step in reversed(steps):
        travel(page, -1)
        assert seen() == step
    travel(page, 1)
    assert seen() == steps[1]


def test_text_from_logs_and_from_the_address_stays_text(report):
    log = ClaudeLog(MARKUP, f"/srv/{MARKUP.replace('/', '')}").chat(f"Fix {MARKUP}")
    log.compact(MARKUP, trigger=MARKUP).reply().save("logs/a.jsonl")
    page = report("--with-text")
    page.press(".plot", "Home")
    assert MARKUP in page.inner_text(".readout")
    assert texts(page, NAMES) == [f"Fix {MARKUP}"]
    names = ("search", "agent", "project", "period", "from", "to", "view", "sort", "order", "session")
    for value in (MARKUP, "__proto__", "%", "2026-13-45", "1e99"):
        page.goto(page.url.partition("#")[0] + "#" + "&".join(f"{name}={value}" for name in names))
        page.reload()
        assert page.input_value("[name=project]") == value
    assert (page.title(), page.locator("img").count()) == ("Compactions", 0)


def test_the_empty_page_gives_a_next_step(report):
    claude("a")
    page = report("--since", "2999-01-01")
    assert texts(page, "h2") == ["No sessions to show since 2999-01-01 00:00"]
    assert texts(page, ".empty code")[:2] == ["--since", "compactkit report --all --html report.html"]


def test_the_rows_can_be_read_without_javascript(report):
    for number in range(30):
        claude(f"s-{number}", compactions=2)
    page = report(java_script_enabled=False)
    assert (len(texts(page, NAMES)), len(texts(page, "#events tbody")), totals(page)["compactions"]) == (30, 60, 60)
    assert texts(page, ".session .number")[:4] == ["", "2", "0 of 2", "167k"]
    assert texts(page, "select") == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast(report, scheme):
    claude("a")
    page = report(color_scheme=scheme)

    def luminance(name):
        colour = page.evaluate("name => getComputedStyle(document.body).getPropertyValue(name)", f"--{name}")
        channels = [((value / 255 + 0.055) / 1.055) ** 2.4 for value in bytes.fromhex(colour[1:])]
        return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2]

    assert (luminance("page") > luminance("ink")) == (scheme == "light")
    for background in ("page", "card", "tint", "bad-tint"):
        for text in ("ink", "faint", "accent", "good", "warn", "bad"):
            darker, lighter = sorted(map(luminance, (text, background)))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (text, background)


def test_of_a_thousand_sessions_only_the_rows_asked_for_are_drawn(report):
    for number in range(1_000):
        claude(f"s-{number:04}", before=(number + 30) * 1_000)
    page = report()
    assert (page.locator("#sessions > div > table > tbody").count(), totals(page)["sessions"]) == (25, 1_000)
    page.click("#sessions th >> text=Peak")
    page.click("#sessions .more")
    assert texts(page, NAMES) == [f"s-{number:04}" for number in range(999, 874, -1)]
    page.fill("[name=search]", "s-0007")
    assert texts(page, NAMES) == ["s-0007"]
