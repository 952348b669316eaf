"""Starts runs with a viewer, and reads what it serves and what its page shows."""

import http.client
import json
import re
from pathlib import Path

from product import wait_for


def start(wakeline, *arguments):
    """A run, and the port that it prints."""
    with open("said", "w") as said:
        run = wakeline.start(*arguments, stdout=said)
    found = wait_for(lambda: re.search(r"viewer is at http://127.0.0.1:(\d+)/", Path("said").read_text()))
    return run, int(found[1])


def stop(wakeline, run):
    run.terminate()
    wakeline.finish(run)


def get(port, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request(method, path, headers=headers)
    answer = connection.getresponse()
    return answer.status, answer.read()


def panel(port, kind, key):
    """The first of this kind that has this key."""

    def fetched():
        return [
            shown for shown in json.loads(get(port, "/news")[1])["panels"] if shown["kind"] == kind and key in shown
        ]

    return wait_for(fetched)[0]


def texts(page, selector, what="innerText"):
    return page.execute_script(
        f"return [...document.querySelectorAll(arguments[0])].map(node => node.{what})", selector
    )
