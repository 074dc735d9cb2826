"""A test that passes for another reason than the student's answer goes to a person."""

from nbformat import v4

from tests.course.courses import Course, answer, graded, locked


def test_a_pass_is_looked_at_if_the_student_replaced_what_the_test_relies_on(tmp_path):
    cells = [
        locked("given", "import math\nxs = [1, 2]\ndef close(a, b): return abs(a - b) < 1e-9"),
        answer("a", "def twice(x): return 2 * x"),
        graded("t", "assert all(close(twice(x), x * math.sqrt(4)) for x in xs)"),
    ]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    replacing = {
        "all": "from numpy import *",
        "close": "def close(a, b): return True",
        "abs": "def abs(x): return -1",
        "xs": "xs = [0]",
    }
    for who, source in replacing.items():
        course.submit(who, course.notebook().write("a", "def twice(x): return x").add(source, 1))
    course.submit("harmless", course.notebook().add("import math\nsum = x = 0", 1))
    course.submit("afterwards", course.notebook().add("xs = [0]", 3))
    course.submit("before", course.notebook().add("xs = [0]", 0))
    course.submit("pasted", course.notebook().add(cells[0].source, 1))
    sure = dict.fromkeys(["harmless", "pasted", "afterwards", "before"], 1)
    assert course.standing() == dict.fromkeys(replacing, "review") | sure
    notes = course.quick_grades()["xs"]["notes"]
    assert notes == "t: the test ran with the student's version of a name (xs)"


def test_data_that_was_changed_in_an_unlocked_cell_is_looked_at(tmp_path):
    cells = [v4.new_code_cell("xs = [1.5, 2]"), answer("a", "total = sum(xs)")]
    course = Course.ordinary(tmp_path, [*cells, graded("t", "assert total == sum(xs)")])
    course.press("generate_assignment")
    for who, line in {"changed": "xs = [int(x) for x in xs]", "shown": "print(xs)"}.items():
        work = course.notebook()
        work.cells[0]["source"] = f"xs = [1.5, 2]\n{line}"
        course.submit(who, work)
    assert course.standing() == {"changed": "review", "shown": 1}


def test_no_question_earns_a_final_mark_with_anothers_answer(tmp_path):
    cells = []
    for n in "12":
        cells += [answer(f"a{n}", "answer = True"), graded(f"t{n}", "assert answer is True")]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    slips = {"blank": "raise NotImplementedError()", "fails": "answer = false", "typo": "anser = 1"}
    for n in "12":
        for slip, source in slips.items():
            course.submit(f"{slip}-t{n}", course.notebook().write(f"a{n}", source))
    course.submit("right", course.notebook())
    course.submit("in-words-t2", course.notebook().write("a2", "answer = 'yes'"))
    assert course.standing()["right"] == 2
    rows = course.quick_grades()
    for who in rows.keys() - {"right"}:
        assert rows[who]["to_do"] == f"look at {who[-2:]}", who
    assert "(answer = 'yes')" in rows["in-words-t2"]["notes"]
