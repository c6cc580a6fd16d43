"""An HTTP client that calls the app's callbacks as Dash's renderer does, without a browser."""

import json
import re
import time
from typing import NamedTuple

import requests

PASSWORD = "correct horse battery"
TIMEOUT_SECONDS = 60
POLL_SECONDS = 0.05


class JobPoll(NamedTuple):
    """The `message` of a job's outcome (empty on success, None while it runs), and its current `step`."""

    message: str | None
    step: str | None


class Client(requests.Session):
    """A session on the server at `url`, signed in as `user_name` if given. It follows no redirect."""

    def __init__(self, url, user_name=None):
        super().__init__()
        self.url = url
        self.trust_env = False
        self._callbacks = None
        self._page_load_id = None
        if user_name:
            self.sign_in(user_name).raise_for_status()

    def request(self, method, path, **options):
        """Return the response to `method` on `path`, which is relative to the server's URL."""
        options |= {"allow_redirects": False, "timeout": TIMEOUT_SECONDS}
        return super().request(method, self.url + path, **options)

    def sign_in(self, user_name, password=PASSWORD, **form_fields):
        """Post `user_name`, `password` and `form_fields` to the sign-in form, and return the response."""
        return self.post("/sign-in", data={"name": user_name, "password": password, **form_fields})

    def get_callbacks(self):
        """Return the dependency record of every callback. The first call loads the index page, as a browser does."""
        if self._callbacks is None:
            self._page_load_id = re.search(r'"end_?id": ?"(.*?)"', self.get("/").text, re.IGNORECASE)[1]
            self._callbacks = self.get("/_dash-dependencies").json()
        return self._callbacks

    def call_callback(self, output, values, **query):
        """Call the first callback that has `output` among its outputs, and return the response.

        `values` maps component ids to the values of inputs and states, and its first entry is the trigger. `query`
        holds extra URL parameters.
        """
        output_pattern = re.compile(rf"(?<![\w-]){re.escape(output)}")
        callback = next(callback for callback in self.get_callbacks() if output_pattern.search(callback["output"]))
        query["endId"] = self._page_load_id
        return self.post("/_dash-update-component", json=build_callback_body(callback, values), params=query)

    def fetch_updates(self, output, values):
        """Call `call_callback(output, values)`, and return the properties that it sets, by component id."""
        response = self.call_callback(output, values)
        response.raise_for_status()
        payload = response.json() if response.content else {}
        return payload.get("response", {}) | payload.get("sideUpdate", {})

    def fetch_map_payload(self, view):
        """Return the response of the live map route to `view`."""
        return self.post("/map-payload", json=view)

    def fetch_page(self, path, search=""):
        """Return the router's response for `path` with the query string `search`."""
        location = {"pathname": path, "search": search}
        return self.call_callback("_pages_content.children", {"_pages_location": location})

    def publish_view(self, page, search):
        """Publish the query string `search` of the `page` store's page. Return the error message, which may be ""."""
        click = {"button": "playlist-publish", "search": search}
        updates = self.fetch_updates("playlist-message.children", {"playlist-click": click, "page": page})
        return updates["playlist-message"]["children"]

    def fetch_export(self, analysis, file_name, form=None, **query):
        """Return the export `file_name` of `analysis` for `query` and `form`, once its fits are done."""

        def poll_export():
            response = self.post(f"/export/{analysis}/{file_name}", params=query, data=form)
            return [] if response.status_code == 202 else [response]

        return wait_until(poll_export)[0]

    def start_job(self, **request):
        """Submit the fit `request`, and return the job's handle: the query parameters that poll it."""
        payload = self.call_callback("outcome.data", {"job": {"request": request}}).json()
        return {name: payload[name] for name in ("cacheKey", "job")}

    def poll_job(self, handle):
        """Return the `JobPoll` of the job `handle`."""
        payload = self.call_callback("outcome.data", {"job": None}, **handle).json()
        outcome = payload.get("response", {}).get("outcome")
        message = outcome["data"]["message"] if outcome else None
        return JobPoll(message, payload.get("progress", {}).get("step.children"))

    def cancel_job(self, handle):
        """Click the cancel button of the job `handle`."""
        self.call_callback("cancel.id", {"cancel": 1}, cancelJob=handle["job"]).raise_for_status()

    def wait_for_step(self, handle, step):
        """Wait until the job `handle` reports `step`."""
        wait_until(lambda: self.poll_job(handle).step == step)

    def wait_for_outcome(self, handle):
        """Wait until the job `handle` ends, and return the message of its outcome."""

        def poll_for_outcome():
            poll = self.poll_job(handle)
            return None if poll.message is None else poll

        return wait_until(poll_for_outcome).message


def build_callback_body(callback, values):
    """Return the request body for the dependency record `callback`, with `values` as in `Client.call_callback`."""
    outputs = []
    for output in callback["output"].strip(".").split("..."):
        dependency = dict(zip(("id", "property"), output.rsplit(".", 1), strict=False))
        outputs.append(_fill_dependency(dependency, values))
    trigger_id = next(iter(values), None)
    triggers = [dependency for dependency in callback["inputs"] if dependency["id"] == trigger_id]
    has_multiple_outputs = callback["output"].startswith("..")
    return {
        "output": callback["output"],
        "outputs": outputs if has_multiple_outputs else outputs[0],
        "inputs": [_fill_dependency(dependency, values) for dependency in callback["inputs"]],
        "state": [_fill_dependency(dependency, values) for dependency in callback["state"]],
        "changedPropIds": [f"{trigger['id']}.{trigger['property']}" for trigger in triggers],
    }


def _fill_dependency(dependency, values):
    """Add its value to `dependency`. An ALL pattern expands to a list, from `values[kind]`: values by name."""
    if dependency["id"].startswith("{"):
        pattern = json.loads(dependency["id"])
        if ["ALL"] not in pattern.values():
            return dependency | {"id": pattern}
        named_values = values.get(pattern["kind"], {})
        return [dependency | {"id": pattern | {"name": name}, "value": value} for name, value in named_values.items()]
    value = values.get(dependency["id"])
    if dependency["id"] == "_pages_location" and value:
        value = value[dependency["property"]]
    return dependency | {"value": value}


def wait_until(condition):
    """Return the first true value of `condition()`. Raise `TimeoutError` after `TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        value = condition()
        if value:
            return value
        time.sleep(POLL_SECONDS)
    raise TimeoutError(f"The condition was still false after {TIMEOUT_SECONDS} s.")
