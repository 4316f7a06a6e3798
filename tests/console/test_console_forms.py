"""Each form that test_console_live.py leaves out is sent from a browser to a live line."""

import re
from pathlib import Path

import httpx
import pytest
from live.rig import command
from live.servers import until
from playwright.sync_api import expect

BAR, IMAGE = "Bär-1", "<img src=x onerror=alert(1)>"
ALARM = {"alarm": "sensor", "subject": "PC1"}


def names(now):
    return {piece["key"]: piece["name"] for piece in now["pieces"]}


def piece(now, name):
    return next(piece for piece in now["pieces"] if piece["name"] == name)


# The menu's words, what is sent first without the browser, the fields, and what must then hold.
FORMS = {
    "move": ("Move a", [], {"piece": BAR, "area": "belt", "tail_m": 4.5}, lambda now: piece(now, BAR)["tail_m"] == 4.5),
    "hold": ("Hold a", [], {"piece": BAR}, lambda now: piece(now, BAR)["held"]),
    "release": ("Release", [{"action": "hold", "piece": BAR}], {"piece": BAR}, lambda now: not piece(now, BAR)["held"]),
    "confirm": ("Confirm", [], {"piece": BAR}, lambda now: piece(now, BAR)["identity"] == "confirmed"),
    "shift": ("Shift all", [], {"area": "store", "steps": 1}, lambda now: piece(now, "=1+1")["slot"] == 2),
    "unbypass": ("Use a", [{"action": "bypass", "sensor": "PC2"}], {"sensor": "PC2"}, lambda now: not now["bypassed"]),
    "unshelve": (
        "Bring a",
        [{"action": "bypass", "sensor": "PC1"}, {"action": "shelve", "duration_s": 900, **ALARM}],
        ALARM,
        lambda now: not any(alarm["shelved_until"] for alarm in now["alarms"]),
    ),
    "swap": ("Swap the", [], {"piece": BAR, "other": "=1+1"}, lambda now: piece(now, BAR)["area"] == "store"),
    "remove": ("Remove a", [], {"piece": IMAGE, "fate": "shipped"}, lambda now: IMAGE not in names(now).values()),
}  # fmt: skip


@pytest.fixture(scope="module")
def line(browser, tmp_path_factory):
    """One server and one page for all the forms: the page, and a client of the same server."""
    store = tmp_path_factory.mktemp("store")
    with command("serve", Path(__file__).with_name("cutting_line.line"), "--store", store, "--port", 0):
        until(lambda: (store / "url").exists() and (store / "url").read_text())
        url, token = ((store / name).read_text().strip() for name in ("url", "token"))
        headers = {"Authorization": f"Bearer {token}"}
        page = browser.new_page(extra_http_headers=headers)
        page.goto(url)
        with httpx.Client(base_url=f"{url}/api", headers=headers, trust_env=False) as api, page:
            yield page, api


@pytest.mark.parametrize("action", FORMS)
def test_a_form_makes_its_correction(line, action):
    (page, api), (words, before, fields, holds) = line, FORMS[action]
    for correction in before:
        signed = {"who": "Operator 2", "reason": "Before", "picture": api.get("now").json()["basis"]}
        api.post("corrections", json=correction | signed).raise_for_status()
    is_current = "(basis) => import('./static/state.js').then(({ state }) => state.basis >= basis)"
    basis = api.get("now").json()["basis"]
    until(lambda: page.evaluate(is_current, basis))

    page.get_by_role("button", name="Correct…").dispatch_event("click")
    page.get_by_role("dialog").get_by_role("button", name=re.compile(f"^{words}")).dispatch_event("click")
    for name, value in (fields | {"who": "Operator 1", "reason": f"To {action}"}).items():
        field = page.locator(f"dialog [name={name}]")
        if name in ("who", "reason") or not isinstance(value, str):
            field.fill(str(value))
        else:
            field.select_option(field.locator("option", has_text=re.compile(re.escape(value))).get_attribute("value"))
    page.keyboard.press("Enter")

    expect(page.get_by_role("dialog")).to_have_count(0, timeout=30_000)
    assert holds(api.get("now").json() | {"alarms": api.get("alarms").json()})
    assert f"To {action}" in api.get("events").text
