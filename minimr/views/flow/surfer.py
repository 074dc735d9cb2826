"""One random surfer's walk, for the player to show beside the ranks."""

from random import Random

from minimr.views.base import Json
from minimr.views.flow.graph import DrawnGraph

SHOWN = (*range(21), 50, 100, 300, 1_000, 3_000, 10_000)  # the numbers of clicks that get a frame


def walk(web: DrawnGraph, damping: float) -> list[Json]:
    """The frames of a walk that is the same every time. There are none if a page is not drawn."""
    if not web.links or len(web.drawn) < len(web.links):
        return []
    links = [[web.index[link] for link in web.links[page]] for page in web.drawn]
    everywhere, chance = range(len(links)), Random(54).random
    page = before = int(chance() * len(links))
    visits = [int(each == page) for each in everywhere]
    frames, teleports, by_link, clicks = [], 0, False, 0
    for stop in SHOWN:
        for _ in range(stop - clicks):
            by_link = chance() < damping and bool(links[page])
            choices = links[page] if by_link else everywhere
            before, page = page, choices[int(chance() * len(choices))]
            visits[page] += 1
            teleports += not by_link
        clicks = stop
        place = {"at": page, "before": before, "byLink": by_link}
        frames.append({"clicks": clicks, "teleports": teleports, "visits": list(visits)} | place)
    return frames
