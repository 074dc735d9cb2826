"""`minimr-course sheets`: exercises to trace by hand in an exam, and their key."""

from itertools import groupby, islice
from pathlib import Path
from typing import Any

from autograder.course.course import Course
from autograder.course.new import new_directory
from autograder.grading.assignment import load_module
from minimr.runtime.errors import InputError
from minimr.views.by_hand.bundled import named
from minimr.views.by_hand.exercise import Exercise, Variant
from minimr.views.html import render

OWN = "exercises.py"  # in the course's folder


def write_sheets(course: Course, names: tuple[str, ...], count: int, folder: Path) -> None:
    """Fill a new folder with `sheets.html` and `key.html`."""
    exercises = [named(name, _own_exercises(course)) for name in dict.fromkeys(names)]
    seed = course.seed(create=True)
    variants = {exercise: _variants(exercise, seed, count) for exercise in exercises}
    room = {exercise: _room(variants[exercise]) for exercise in exercises}
    papers = [
        [_part(exercise, variants[exercise][n], room[exercise]) for exercise in exercises]
        for n in range(count)
    ]
    with new_directory(folder):
        for name in ("sheets", "key"):
            page = render(
                "autograder.publish", "sheets.html.j2", papers=papers, is_key=name == "key"
            )
            (folder / f"{name}.html").write_text(page, encoding="utf-8")
        (folder / ".gitignore").write_text("*\n")  # an exam must not be published by accident


def _own_exercises(course: Course) -> dict[str, Exercise]:
    path = course.root / OWN
    try:
        found = vars(load_module(path)) if path.is_file() else {}
    except Exception as error:
        raise InputError(f"{path} has an error: {type(error).__name__}: {error}") from None
    return {name: each for name, each in found.items() if isinstance(each, Exercise)}


def _variants(exercise: Exercise, seed: str, count: int) -> list[Variant]:
    found = list(islice(exercise.variants(seed), count))
    if len(found) < count:
        raise InputError(
            f"{exercise.title} has only {len(found)} variants that differ and are about equally "
            "long. Ask for fewer, or give its generator more choices."
        )
    return found


def _room(variants: list[Variant]) -> int:
    """The lines in every box of an exercise. They are the same for all, and so tell nothing."""
    return max(5, *(len(box) + 1 for variant in variants for box in variant.answers))


def _part(exercise: Exercise, variant: Variant, room: int) -> dict[str, Any]:
    """One exercise of one paper, with the boxes of each iteration or superstep together."""
    rounds = [
        (name, [(step.title, box) for step in steps for box in step.boxes])
        for name, steps in groupby(variant.steps, lambda step: step.round)
    ]
    return {
        "exercise": exercise,
        "variant": variant,
        "rounds": rounds,
        "room": room,
        "marks": len(variant.answers),
    }
