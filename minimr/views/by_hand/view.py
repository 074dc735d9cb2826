"""`practice`: an exercise to fill in step by step, which marks itself with no kernel."""

from itertools import islice
from random import SystemRandom
from zlib import crc32

from minimr.views import html
from minimr.views.base import Json, View
from minimr.views.by_hand.bundled import named
from minimr.views.by_hand.exercise import Exercise, Variant
from minimr.views.display import show

VARIANTS = 20  # that one output holds


class Practice(View):
    """It is drawn by `web/by_hand/view.js`, round the ordinary view of the same run."""

    entry = "practising(drawView)"
    fills_the_screen = False

    def __init__(self, exercise: Exercise, seed: object) -> None:
        chosen = SystemRandom().random() if seed is None else seed
        self.title = f"Trace it by hand: {exercise.title}"
        self.variants = list(islice(exercise.variants(chosen), VARIANTS))
        self.scripts = (*show(self.variants[0].run).scripts, "by_hand/view.js")
        self.data = {
            "title": self.title,
            "rules": exercise.rules,
            "workName": f"{exercise.title} {crc32(ascii([exercise.code, seed]).encode())}",
            "variants": [_data_of(variant) for variant in self.variants],
        }

    def still(self) -> str:
        first = self.variants[0]
        code = html.Table("Functions", ["code"], [[first.code]])
        note = f"{self.title}. Run the cell to fill in the steps."
        return html.fallback(note, [code, *first.given], first.picture)

    def __repr__(self) -> str:
        return f"<{self.title}>"


def _data_of(variant: Variant) -> Json:
    picture = variant.picture
    return {
        "code": variant.code,
        "given": [vars(table) for table in variant.given],
        "picture": picture and {"src": picture.source, "alt": picture.about},
        "steps": [
            step._asdict() | {"boxes": [box._asdict() for box in step.boxes]}
            for step in variant.steps
        ],
        "run": show(variant.run).data | {"fromStart": True},
    }


def practice(exercise: str | Exercise, seed: object = None) -> Practice:
    """An exercise to trace by hand. With no `seed`, its variants are new every time.

    The bundled ones are "word-count", "combiner", "pagerank", "shortest-paths", "largest-value",
    "aggregator" and "find-the-mistake".
    """
    return Practice(named(exercise), seed)
