"""All that a student's code makes is tried as the answer, and what cannot be tried is looked at."""

from tests.course.courses import Course, answer, essay, graded, locked


def test_a_blank_is_sure_only_if_no_added_cell_could_be_its_answer(tmp_path):
    cells = [
        locked("data", "words = ['a']"),
        answer("n", "n = len(words)"),
        graded("t", "assert n == 1"),
    ]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    course.submit("answered", course.notebook(solved=False).add("len(words)"))
    course.submit("printed", course.notebook(solved=False).add("print(f'{len(words)} word')"))
    course.submit("said", course.notebook(solved=False).add("# There is 1 word."))
    course.submit("played", course.notebook(solved=False).add("m = len('abc')\nprint(words)"))
    course.submit("in-a-pair", course.notebook(solved=False).add("len(words), words"))
    in_a_dictionary = "found = {'n': len(words)}"
    course.submit("in-a-dictionary", course.notebook(solved=False).add(in_a_dictionary))
    course.submit("much", course.notebook(solved=False).add("\n".join(map(str, range(2, 500)))))
    course.submit("looked", course.notebook(solved=False).add("sorted(words)[0].upper()"))
    in_a_loop = "for place, word in enumerate(words, 1):\n    print(place, word)"
    course.submit("in-a-loop", course.notebook(solved=False).add(in_a_loop))
    course.submit("looped", course.notebook(solved=False).add("for c in 'ab':\n    print(c)"))
    answered = ["answered", "printed", "said", "in-a-pair", "in-a-dictionary", "in-a-loop"]
    assert course.standing() == dict.fromkeys(answered, "review") | dict.fromkeys(
        ["played", "much", "looked", "looped"], 0
    )


def test_a_value_is_found_in_whatever_form_it_was_worked_out_or_written(tmp_path):
    cells = [locked("data", "rows = [100, 1, 1, 0, 0, 0, 0]")]
    cells += [answer("a", "mean = sum(rows) / 7"), graded("t1", "assert round(mean, 2) == 14.57")]
    cells += [answer("b", "kinds = [0, 1, 100]"), graded("t2", "assert kinds == [0, 1, 100]")]
    course = Course.ordinary(tmp_path, [*cells, essay("why")])
    course.configure("c.Execute.timeout = 3")
    course.press("generate_assignment")
    scratch = {
        "t1-in-a-dictionary": "print({'mean': sum(rows) / len(rows), 'n': 7})",
        "t1-typed-in-a-dictionary": "found = {'mean': 14.57}",
        "both-as-a-fraction": "# Answer: 102/7",
        "both-without-brackets": "# 0, 1, 100",
        "t1-as-a-percentage": "print('1457%')",
        "both-commented-print": "# exit()\n# print(sum(rows) / 7)",
        "t1-after-a-loop": "xs = []\nfor row in rows:\n    xs.append(row)\nsum(xs) / len(xs)",
        "t2-one-by-one": "for kind in range(101):\n    if kind in rows: print('Kind', kind)",
        "t2-from-changed-data": "rows.append(5)\nmine = sorted(set(rows))",
        "t2-line-by-line": "for kind in sorted(set(rows)):\n    print(kind)",
        "both-shown-by-a-function": "def show(xs): print('Kinds:', sorted(set(xs)))\nshow(rows)",
        "sure": "print({'sum': sum(rows)}, rows)\nfor row in rows[:3]:\n    print(row)",
        "both-remark": "# 14,2 ٣",
        "both-not-tried": "if not rows:\n    print(any(0 for _ in range(10**12)))",
    }
    for who, source in scratch.items():
        work = course.notebook(solved=False).write("a", "mean = 1").write("b", "kinds = 2")
        course.submit(who, work.add(source))
    swapped = course.notebook().write("a", "mean = [0, 1, 100]").write("b", "kinds = 102 / 7")
    course.submit("both-swapped", swapped)
    course.submit(
        "t1-typed-with-a-comma", course.notebook().write("a", "mean = 14,57\nprint(mean)")
    )
    slow = course.notebook().write("a", "mean = sum(1 for _ in range(10**12))")
    slow.saved("a", error="KeyboardInterrupt").saved("t1", error="NameError")
    course.submit("t1-interrupted", slow)
    essays = {"code": "I would write `mean = sum(rows) / 7` there.", "comma": "It is 14,57 or so."}
    for who, text in essays.items():
        course.submit(f"t1-{who}", course.notebook().write("a", "mean = 1").write("why", text))
    course.standing()
    rows = course.quick_grades()
    asked = {"t1": "look at t1; ", "t2": "look at t2; ", "both": "look at t1; look at t2; "}
    for who, row in rows.items():
        assert row["to_do"] == asked.get(who.partition("-")[0], "") + "mark why", who
    assert "(mean = sum(rows) / len(rows))" in rows["t1-in-a-dictionary"]["notes"]
    assert rows["both-as-a-fraction"]["notes"].startswith("t1: something else that the student")
    assert "t2: the right value may be in" in rows["both-without-brackets"]["notes"]
    assert rows["both-not-tried"]["notes"].startswith("t1, t2: the notebook has more code than")


def test_a_value_that_is_only_typed_in_may_be_given_in_other_words(tmp_path):
    cells = [answer("a", "is_odd = False"), graded("t", "assert is_odd is False")]
    course = Course.ordinary(tmp_path, [*cells, answer("b", "b = abs(1)")])
    course.press("generate_assignment")
    blank, wrong = "raise NotImplementedError()", "is_odd = True"
    doubtful = {
        "false": (wrong, "# Answer: False"),
        "no": (wrong, "# No."),
        "in-a-string": ("is_odd = 'It is even'", ""),
        "touched-and-blank": ("# YOUR CODE HERE", ""),
        "in-a-comment": ("is_odd = None  # it is even", ""),
        "in-one-word": (f"{wrong} #even", ""),
        "below-a-blank": (blank, "# even"),
        "below-an-empty-value": ("is_odd = ''", "# even"),
        "without-spaces": (f"{wrong}  # 它是偶数", ""),
        "in-wide-letters": ("is_odd = '\uff2e\uff2f'", ""),
        "a-name": ("is_odd = no", "no = [b]"),
        "a-letter": ("is_odd = 'F'", ""),
        "a-number": ("is_odd = 0", ""),
        "a-colon": ("is_odd: False", ""),
        "a-line-of-its-own": (f"{wrong}\nanswer = 'even'", ""),
        "a-cell-of-its-own": (blank, "0"),
    }
    sure = {"wrong": (f"{wrong}\nprint(is_odd)", "print('Odd:', is_odd)")}
    sure["blank"] = course.notebook(solved=False).cell("a")["source"], ""
    for who, (source, scratch) in (doubtful | sure).items():
        course.submit(who, course.notebook().write("a", source).add(scratch))
    printed = course.notebook().write("a", wrong)
    printed.cell("a")["outputs"] = [{"output_type": "stream", "name": "stdout", "text": ["False"]}]
    course.submit("printed", printed)
    course.submit("in-another", course.notebook(solved=False).write("b", "b = 1  # it is even"))
    seen = course.notebook().write("a", "is_odd = even").saved("a", error="NameError")
    course.submit("seen", seen.saved("t", error="NameError"))
    expected = dict.fromkeys([*doubtful, "printed", "in-another", "seen"], "review")
    assert course.standing() == expected | dict.fromkeys(sure, 0)


def test_a_typed_value_is_sure_only_as_an_alternative_to_the_model_answer(tmp_path):
    models = {"word": "'stack'", "letters": "['a', 'c']", "count": "4096"}
    cells = [locked("data", "n = 12  # A stack or a queue? (a) tuple (b) list (c) str")]
    for name, model in models.items():
        cells += [
            answer(name, f"{name} = {model}"),
            graded(f"t_{name}", f"assert {name} == {model}"),
        ]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    sure = [("'queue'", "['b']", "-24"), ("'queue'", "['a', 'b']", "2 * n")]
    doubtful = [("'Stak'", "['tuple', 'str']", "2 ^ 12"), ("stack(1)", "[1, 3]", "4 096")]
    for number, typed in enumerate(sure + doubtful):
        work = course.notebook()
        for name, value in zip(models, typed, strict=True):
            work.write(name, f"{name} = {value}").saved(f"t_{name}", error="AssertionError")
        course.submit(f"s{number}", work)
    course.standing()
    notes = [row["notes"] for row in course.quick_grades().values()]
    assert [each.count("typed in another form") for each in notes] == [0, 0, 3, 2]
    assert "t_count: the value's cell is not valid Python (count = 4 096)" in notes[3]
    assert notes[:2] == ["", ""]


def test_a_right_value_under_its_other_name_or_rounded_is_looked_at(tmp_path):
    cells = [locked("data", "rows = [1, 2]  # 1. 4, 2. 8, 3. 16. A stack, or a queue (FIFO)?")]
    models = {"option": "3", "word": "'queue'", "share": "len(rows) * 3 / 16"}
    for name, model in models.items():
        test = graded(f"t_{name}", f"assert {name} == {model}")
        cells += [answer(name, f"{name} = {model}"), test]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    doubtful = ["option = 16", "word = 'FIFO'", "share = 37.5", "share = round(3 / 8, 1)"]
    sure = ["option = 2", "option = 8", "word = 'stack'", "share = len(rows) // 5", "share = 0.3"]
    for number, source in enumerate(doubtful + sure):
        course.submit(f"s{number}", course.notebook().write(source.split()[0], source))
    assert list(course.standing().values()) == ["review"] * len(doubtful) + [2] * len(sure)


def test_the_parts_of_a_value_count_unless_they_are_the_wrong_answer_itself(tmp_path):
    cells = [locked("data", "rows = [7, 4, 9]"), answer("a", "span = min(rows), max(rows)")]
    course = Course.ordinary(tmp_path, [*cells, graded("t", "assert span == (4, 9)")])
    course.press("generate_assignment")
    in_two_cells = course.notebook(solved=False).add("min(rows)").add("max(rows)")
    course.submit("in-two-cells", in_two_cells)
    course.submit("in-two-names", course.notebook(solved=False).add("a = min(rows)\nb = max(rows)"))
    course.submit("one-part", course.notebook(solved=False).add("min(rows)").add("rows"))
    course.submit("reversed", course.notebook().write("a", "span = [9, 4]\nspan = tuple(span)"))
    course.submit("said", course.notebook().write("a", "span = 9, 4").add("print(4)\nprint(9)"))
    course.submit("in-a-list", course.notebook().write("a", "span = sorted(rows)[::2]"))
    course.submit("a-function", course.notebook().write("a", "def span(xs): return xs[1], xs[2]"))
    sorted_later = course.notebook().write("a", "span = mine[0], mine[-1]").add("mine = rows[:]", 1)
    course.submit("sorted-later", sorted_later.add("mine.sort()", 4))
    doubtful = ["in-two-cells", "in-two-names", "said", "in-a-list", "a-function", "sorted-later"]
    assert course.standing() == dict.fromkeys(doubtful, "review") | {"one-part": 0, "reversed": 0}
    assert "the right value may be in" in course.quick_grades()["in-two-names"]["notes"]


def test_a_spare_helper_is_tried_with_every_line_of_the_answer(tmp_path):
    cells = [answer("a", "def evens(): return [2]"), graded("t", "assert evens() == [2]")]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    source = "def fill(xs): xs.append(1)\nfound = []\nfill(found)\ndef evens(): return found"
    for who, number in (("mended", 2), ("wrong", 3)):
        spare = f"def fill_again(xs): xs.append({number})"
        course.submit(who, course.notebook().write("a", source).add(spare))
    assert course.standing() == {"mended": "review", "wrong": 0}


def test_a_loss_is_sure_only_if_the_rest_of_the_notebook_has_no_part_in_it(tmp_path):
    hidden = "assert first\n### BEGIN HIDDEN TESTS\nassert first == 3\n### END HIDDEN TESTS"
    cells = [locked("data", "rows = [3, 1]"), answer("n", "n = len(rows)")]
    cells += [answer("a", "first = rows[0]"), graded("t", hidden)]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    with_a_helper = "def pick(): return rows[1]\nfirst = pick()"
    doubtful = {
        "sorted-later": course.notebook().add("rows.sort()", 1).saved("t"),
        "mended-below": course.notebook().write("a", with_a_helper).add("def pick(): return 3"),
        "sorted-in-another-answer": course.notebook().write("n", "rows.sort()\nn = 2"),
        "mended-above": course.notebook().write("a", f"def pick(): return 3\n{with_a_helper}"),
        "second-try": course.notebook().write("a", "first = 1").add("first2 = 3\nprint(first2)"),
        "misspelt": course.notebook().write("a", "frist = rows[0]"),
        "taken-over": course.notebook()
        .write("n", "for n, rows in enumerate([[3], [1]]):\n    pass")
        .write("a", "first = rows[n - 1]"),
    }
    for who, work in doubtful.items():
        course.submit(who, work)
    course.submit("wrong", course.notebook().write("a", with_a_helper).add("print(rows)", 1))
    in_a_loop = "first = 0\nlast = rows[1:]\nfor row in last:\n    first += row"
    course.submit("looped", course.notebook().write("a", in_a_loop))
    assert course.standing() == dict.fromkeys(doubtful, "review") | {"wrong": 0, "looped": 0}


def test_a_right_answer_that_is_spoilt_or_out_of_reach_is_looked_at(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nfor n in (1, 9):\n    assert one() < 2\n### END HIDDEN TESTS"
    cells = [
        locked("data", "rows = [3, 1]"),
        answer("one", "def one():\n    return 1"),
        graded("t1", f"assert one() == 1\n{hidden}"),
    ]
    cells += [answer("top", "top = [max(rows)]"), graded("t2", "assert list(top) == [max(rows)]")]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    with_a_helper = "def make(): return 2\ndef one(): return make()"
    in_a_class = "class Maker:\n    def make(self): return 2\n{}\ndef one(): return Maker().make()"
    doubtful = {
        "overwritten": ("def one(): return 1", "top = [rows[n]]", "n = 0"),
        "shadowed": ("def one(): return 1\nsorted = 0", "top = sorted(rows)[1:]", ""),
        "nameless": ("def one():\n    raise NotImplementedError()", None, "print((lambda: 1)())"),
        "reused": ("def one(): return 1\none = one()", None, ""),
        "another-setting": ("k = 1\ndef one(): return k\nk = 2", None, ""),
        "tried-again": (None, "top = [3]\nprint(top)\ntop = [max(1, 2)]", ""),
        "took-the-data": (None, "top = [rows.pop(0)]", ""),
        "used-up": (None, "top = filter((3).__eq__, rows)\nprint(list(top))", ""),
        "only-printed": (None, "top = print([3])", ""),
        "below-the-stub": ("def one():\n    raise NotImplementedError()\n    return 1", None, ""),
        "second-return": ("def one():\n    return 2\n    return 1", None, ""),
        "commented-out": ("def one():\n    # return 1\n    return 2", None, ""),
        "used-by-another": ("one = lambda: 2", "def uno(): return 1\ntop = [3 * uno()]", ""),
        "second-helper": (with_a_helper, None, "def make2(): return 1"),
        "right-helper": ("def make(): return 1\ndef one(): print(make())", None, ""),
        "emptied": ("k = [1]\ndef one(): return sum(k)\nk.clear()", None, ""),
        "second-method": (in_a_class.format("    def make2(self): return 1"), None, ""),
    }
    sure = {"wrong": (with_a_helper, "top = [min(rows)]\nprint(top)", "def spare(x): return x")}
    doubtful["method-twice"] = (in_a_class.format("    def make(self): return 3"), None, "")
    for who, (one, top, scratch) in (doubtful | sure).items():
        work = course.notebook()
        for name, source in (("one", one), ("top", top)):
            work = work.write(name, source) if source else work
        course.submit(who, work.add(scratch, 1))
    patched = course.notebook().write("one", in_a_class.format(""))
    course.submit("patched", patched.add("Maker.make = lambda self: 1", 3))
    assert course.standing() == dict.fromkeys([*doubtful, "patched"], "review") | {"wrong": 0}


def test_a_job_under_another_name_is_looked_at(tmp_path):
    course = Course.checkout(tmp_path, "ps5-your-own-jobs")
    course.press("generate_assignment")
    second = "takings_second = Job(divide)"
    changes = {
        "misnamed": "mine = Job(divide)",
        "replaced": f"{second}\ntakings_second = Job(by_shop)",
        "nameless": "Job(divide)",
        "shown": "takings_second = Job(by_shop)\nprint(Job(divide))",
        "wrong": "takings_second = Job(by_shop)\nspare = 3",
    }
    for who, source in changes.items():
        course.submit(who, course.notebook().change("takings-answer", second, source))
    stub = course.notebook(solved=False).cell("triangles-answer")["source"]
    course.submit("blank", course.notebook().write("triangles-answer", stub))
    sure = dict.fromkeys(["wrong", "blank"], "graded")
    assert course.standing() == dict.fromkeys(changes, "review") | sure


def test_right_functions_under_another_checked_questions_names_are_looked_at(tmp_path):
    course = Course.checkout(tmp_path, "ps1-mapreduce")
    course.press("generate_assignment")
    solved, blank = course.notebook(), course.notebook(solved=False)
    anagrams, index = "anagrams-answer", "inverted-index-answer"
    as_anagrams = solved.cell(index)["source"].replace("index_", "anagram_")
    as_index = solved.cell(anagrams)["source"].replace("anagram_", "index_")
    swapped = course.notebook().write(anagrams, as_anagrams).write(index, as_index)
    course.submit("swapped", swapped)
    one_too_early = course.notebook().write(anagrams, as_anagrams)
    course.submit("one-too-early", one_too_early.write(index, blank.cell(index)["source"]))
    wrong = course.notebook().change(index, "sorted(set(names))", "sorted(names)")
    course.submit("both-wrong", wrong.change(anagrams, "yield ", "yield 0, "))
    course.standing()
    rows = course.quick_grades()
    asked = {who: row["to_do"].count("look at") for who, row in rows.items()}
    assert asked == {"swapped": 2, "one-too-early": 1, "both-wrong": 0}
    assert "index_mapper = anagram_mapper" in rows["one-too-early"]["notes"]


def test_an_answer_counts_wherever_it_is_written_and_harmless_clutter_does_not(tmp_path):
    cells = [
        locked("data", "from math import floor\nrows = [3, 1, 70]"),
        answer("low", "def low(xs):\n    return floor(min(xs))"),
        graded("t1", "assert low(rows) == 1"),
        answer("total", "total = sum(rows)"),
        graded("t2", "assert total == 74"),
        essay("why"),
    ]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    right, wrong = (f"def low(xs):\n    return floor({f}(xs))" for f in ("min", "max"))
    in_a_class = "class Mine:\n    def low(self, xs): return 1"
    # Each has what is written in a cell, and then scratch code.
    doubtful = {
        "stray-line": ("low", f"{right}\nOut[3]: 1 )", ""),
        "commented-line": ("low", wrong.replace("\n", "\n    # xs = [min(xs)]\n"), ""),
        "commented-function": ("low", wrong, "# def other(xs):\n#     return min(xs)"),
        "commented-call": ("low", f"{wrong}  # floor(min(xs))", ""),
        "code-after-words": ("low", f"{wrong}  # first try: return min(xs)", ""),
        "commented-formula": ("low", f"{wrong}  # x - y", ""),
        "a-link": ("low", "def low(xs):\n    pass  # It is on my drive.", ""),
        "commented-use-of-another": ("low", f"{wrong}  # min(xs + [total])", ""),
        "method": ("low", wrong, in_a_class),
        "nested": ("low", "def low(xs):\n    def low(xs): return min(xs)", ""),
        "hides-an-import": ("low", right, "def floor(x): return 0"),
        "commented-value": ("total", "total = 0\n# total = sum(rows)", ""),
        "never-called": ("total", "total = 0", "def work(): return sum(rows)"),
        "would-print-it": ("total", "total = 0", "def work(xs): print(sum(xs))"),
        "made-by-a-call": (
            "low",
            wrong,
            "import functools\nmine = functools.partial(min, key=abs)",
        ),
        "another-name-for-it": ("low", wrong, "lowest = min"),
        "reused": ("total", "total = 0", "x = sum(rows)\nx = 2"),
        "own-example": ("total", "rows = [1]\ntotal = sum(rows)", ""),
        "commented-sum": ("total", "total = 0\n# sum(rows)", ""),
        "formatted": ("total", "total = 0", "def main(): print('it is %d' % sum(rows))\nmain()"),
        "timed": ("total", "total = 0", "%%time\nprint(*rows)\nmine = sum(rows)"),
        "another-method": ("low", wrong, in_a_class.replace("low", "lowest")),
        "commented-body": ("low", "def low(xs): pass", "# for x in xs:\n#     best = min(best, x)"),
        "in-other-words": ("total", "# Seventy-four\nraise NotImplementedError()", ""),
        "too-deep": ("total", "total = 0", "x = " + " + ".join(["1"] * 600)),
        "in-a-sentence": ("total", "total = 0", "# It should be seventy-four"),
        "in-one-word": ("total", "total = 0", "# seventy-four"),
        "beside-its-code": ("total", "total = len(rows)  # or seventy-four", ""),
        "left-to-a-function": ("total", "total = None\ndef add_up(xs): return sum(xs)", ""),
        "a-function": ("total", "def total(xs): return sum(xs)\ntotal(rows)", ""),
        "a-local": ("total", "total = 0\ndef work():\n    total = sum(rows)\nwork()", ""),
        "loose-body": ("low", "def low(xs):\n    pass", "xs = [2, 1]\nprint(min(xs))"),
    }
    sure = {
        "hides-min": ("low", wrong, "min = 3"),
        "helper-twice": ("low", f"def show(x): print(x)\n{wrong}", "def show(x): print(x, x)"),
        "remarks": ("low", f"{wrong}  # return the lowest\n# print(low(rows), xs)", "# low([2])"),
        "gave-up": ("total", "raise NotImplementedError()", "rows[:2]"),
        "tried-a-blank": ("low", "def low(xs):\n    pass", "xs = [2, 1]\nprint(low(xs))"),
    }
    no_essay = course.notebook(solved=False).cell("why")["source"]  # which could say a value
    for who, (name, source, scratch) in (doubtful | sure).items():
        work = course.notebook().write("why", no_essay).write(name, source)
        course.submit(who, work.add(scratch, 1))
    own_data = course.notebook().write("why", no_essay).write("total", "total = len(rows)")
    course.submit("own-data", own_data.add("rows = [1]", 3))
    typo = course.notebook().write("low", "def low(xs):\n    return mn(xs)").add("low([2])", 3)
    course.submit("typo-elsewhere", typo.write("total", "total = 0").write("why", no_essay))
    in_an_essay = course.notebook().write("low", wrong).write("why", "Or:\n\n    return min(xs)")
    course.submit("code-in-the-essay", in_an_essay)
    in_a_comment = "total = sum(rows)\n# def mine(xs):\n#     return min(xs)"
    course.submit("in-another", course.notebook().write("low", wrong).write("total", in_a_comment))
    inside = (
        "def add(xs):\n    def least(xs): return min(xs)\n    return sum(xs)\ntotal = add(rows)"
    )
    course.submit("inside-another", course.notebook().write("low", wrong).write("total", inside))
    course.submit("in-the-essay", course.notebook().write("total", "total = 0").write("why", "74."))
    remarks = {
        "corrected-elsewhere": ("low", wrong, "total", "total = 74  # Above: return min(xs)"),
        "with-other-names": ("low", wrong, "why", "Or:\n\n    return min(values)"),
        "by-its-number": ("total", "total = 0", "why", "For Q2 I meant seventy-four."),
        "in-words-alone": ("total", "total = 0", "why", "Above, I meant seventy-four."),
        "in-one-word": ("total", "total = 0", "why", "Seventy-four"),
        "by-neither": ("total", "total = 0", "low", f"{right}  # below it is seventy-four"),
        "its-own-code": ("low", wrong, "total", "total = sum(rows)\n# total = len(rows)"),
    }
    for who, (lost, source, other, remark) in remarks.items():
        course.submit(who, course.notebook().write(lost, source).write(other, remark))
    seen = course.notebook().write(*doubtful["stray-line"][:2]).saved("low", error="SyntaxError")
    course.submit("seen-stray-line", seen.saved("t1", error="NameError"))
    split = course.notebook().write("low", "def low(xs): pass").add("    return min(xs)", 3)
    split.cells[3]["outputs"] = seen.cell("low")["outputs"]
    course.submit("seen-split", split.saved("t1", error="AssertionError"))
    course.standing()
    rows = course.quick_grades()
    asked = {who for who, row in rows.items() if "look at" in row["to_do"]}
    others = {
        "seen-split",
        "code-in-the-essay",
        "in-another",
        "inside-another",
        "in-the-essay",
        "seen-stray-line",
        "typo-elsewhere",
    }
    assert asked == others.union(doubtful, remarks) - {"its-own-code"}
    assert rows["typo-elsewhere"]["to_do"] == "look at t1; mark why"
    assert all(float(rows[who]["score"]) == 1 for who in [*sure, "own-data"])


def test_an_answer_that_passes_among_the_model_answers_is_looked_at(tmp_path):
    def hidden(lines):
        return f"### BEGIN HIDDEN TESTS\n{lines}\n### END HIDDEN TESTS"

    cells = [
        locked("setup", "import random\nrandom.seed(1)"),
        answer("first", "first = random.random()"),
        graded("t1", "data = [1]\nassert 0 < first < 1\n" + hidden("data = [1, 9]")),
        answer("second", "second = random.random()"),
        graded("t2", hidden("assert round(second, 3) == 0.847")),
        answer("top", "def top(xs):\n    return max(xs)"),
        graded("t3", hidden("assert top(data) == 9\nextra = [2]\nassert top(extra) == 2")),
    ]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    course.submit(
        "drew-twice",
        course.notebook().write("first", "first = random.triangular(0, 1) * random.random()"),
    )
    filled = "def fill(xs):\n    xs.append(random.random())\nd = []\nfill(d)\nsecond = d[0]"
    drew_twice = course.notebook().write("first", "first = random.random() * random.random()")
    course.submit("filled-by-a-call", drew_twice.write("second", filled))
    trial = "for i in [1]:\n    print(random.random())\nfor i in [1]:\n    second = random.random()"
    course.submit("tried-in-a-loop", course.notebook().write("second", trial))
    course.submit("stopped-a-test", course.notebook().write("first", "first = 1 + random.random()"))
    with_a_global = "extra = []\ndef top(xs):\n    return max(xs) + len(extra)"
    course.submit("same-name", course.notebook().write("top", with_a_global))
    course.submit("wrong", course.notebook().write("top", "def top(xs):\n    return min(xs)"))
    course.standing()
    to_do = {who: row["to_do"] for who, row in course.quick_grades().items()}
    assert to_do.pop("filled-by-a-call") == to_do.pop("tried-in-a-loop") == "look at t2"
    assert (to_do.pop("drew-twice"), to_do.pop("wrong")) == ("look at t2", "")
    assert to_do == dict.fromkeys(["stopped-a-test", "same-name"], "look at t3")


def test_several_values_are_found_among_much_scratch_code(tmp_path):
    cells = [answer("a", "low, high, city = 1, 90, 'Cairo'")]
    cells += [graded("t", "assert (low, high, city) == (1, 90, 'Cairo')")]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    scratch = "\n".join(f"x{n} = {n}" for n in range(2, 12))
    answers = {
        "wrong": "low, high, city = 1, 80, 'Cairo'",
        "one-is-elsewhere": "low, high, city = 1, 80, 'Cairo'\nother = 90",
        "all-are-shown": "low, high, city = 0, 0, ''\nmin(1, 2), 90, 'CAIRO'.title()",
        "two-are-elsewhere": "low, high, city = 0, 0, 'Cairo'\nother = 90\nz = 7\nanother = 1",
        "one-is-said": "low, high, city = 1, 90, ''  # It should be CAIRO.",
    }
    for who, source in answers.items():
        course.submit(who, course.notebook().write("a", source).add(scratch))
    assert course.standing() == dict.fromkeys(answers, "review") | {"wrong": 0}


def test_values_that_share_a_cell_are_looked_at_if_it_fails_or_they_are_swapped(tmp_path):
    cells = [answer("a", "low = 1\nhigh = 9")]
    cells += [graded("t1", "assert low == 1"), graded("t2", "assert high == 9")]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    course.submit("stopped", course.notebook().write("a", "low, high = min([]), max(1, 2) + 7"))
    course.submit("wrong", course.notebook().write("a", "low = 2\nhigh = 8"))
    course.submit("swapped", course.notebook().write("a", "low = 9\nhigh = 1"))
    course.submit("blank", course.notebook(solved=False))
    assert course.standing() == {"stopped": "review", "swapped": "review", "wrong": 0, "blank": 0}
    assert "t2: the answer shares a cell" in course.quick_grades()["stopped"]["notes"]


def test_an_answer_that_another_order_of_running_makes_right_is_looked_at(tmp_path):
    both = "def best(xs):\n    return max(xs)\ndef first(xs):\n    return xs[0]"
    account = "class Account:\n    def balance(self):\n        return 5"
    cells = [locked("data", "rows = [7, 4, 9]"), answer("both", both)]
    cells += [graded("t1", "assert best(rows) == 9"), graded("t2", "assert first(rows) == 7")]
    cells += [answer("mean", "mean = sum(rows) / 3"), graded("t3", "assert round(mean) == 7")]
    cells += [answer("account", account), graded("t4", "assert Account().balance() == 5")]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    course.submit(
        "t2", course.notebook().change("both", "return max(xs)", "return xs.sort() or xs[-1]")
    )
    reused = course.notebook().write("mean", "mean = sum(rows) / n")
    course.submit("t3", reused.add("n = 100", 1).add("n = len(rows)", 1))
    course.submit("t3-edited", course.notebook().write("mean", "mean = 0").saved("mean", "6.67"))
    outside = course.notebook().change("account", "5", "0")
    in_its_stub = "class Account:\n    " + account.replace("\n", "\n    ")
    course.submit("t4-in-its-stub", course.notebook().write("account", in_its_stub))
    in_two_parts = f"{account.replace('5', 'self.n')}\nclass Account:\n    n = 5"
    in_two_parts = course.notebook().write("account", in_two_parts)
    course.submit("t4-in-two-parts", in_two_parts.saved("t4", error="AttributeError"))
    course.submit("t4", outside.add("def balance(self):\n    return 5", 7))
    course.standing()
    for who, row in course.quick_grades().items():
        assert row["to_do"] == f"look at {who[:2]}"


def test_an_answer_in_the_assignments_other_notebook_is_looked_at(tmp_path):
    cells = [
        answer("low", "def low(xs):\n    return min(xs)"),
        graded("t1", "assert low([2, 1]) < 2"),
    ]
    cells += [answer("n", "n = len('abc')"), graded("t2", "assert n == 3")]
    course = Course.ordinary(tmp_path, cells)
    course.write_source([answer("m", "m = 1"), graded("t3", "assert m == 1")], "more")
    course.press("generate_assignment")
    wrong_low = course.notebook().change("low", "min", "max")
    wrong_n = course.notebook().write("n", "n = 0")
    uploads = {
        "function": (wrong_low, "def mine(xs): return min(xs)"),
        "value": (wrong_n, "print(1 + 2)"),
        "wrong": (wrong_n, "m + 1"),
    }
    for who, (work, scratch) in uploads.items():
        course.submit(who, work)
        course.submit(who, course.notebook(name="more").add(scratch), "more.ipynb")
    assert course.standing() == {"function": "review", "value": "review", "wrong": 2}


def test_a_file_or_a_module_that_other_code_changed_spoils_no_answer(tmp_path):
    cells = [locked("setup", "from shop import prices"), answer("a", "low = min(prices)")]
    cells += [graded("t1", "assert low == 1"), locked("load", "log = open('log.txt').read()")]
    cells += [answer("b", "first = prices[0], log"), graded("t2", "assert first == (7, 'a')")]
    course = Course.ordinary(tmp_path, cells)
    (course.source / "shop.py").write_text("prices = [7, 1, 9]")
    (course.source / "log.txt").write_text("a")
    course.press("generate_assignment")
    course.submit("file", course.notebook().add("with open('log.txt', 'a') as f: f.write('b')", 1))
    course.submit("module", course.notebook().add("prices.sort()", 1))
    course.submit("wrong-answer", course.notebook().write("a", "low = prices.sort()"))
    course.standing()
    for who, row in course.quick_grades().items():
        assert "t2: the answer does better without" in row["notes"], who


def test_a_draft_counts_whatever_it_needs_from_other_cells_or_the_test_from_other_tests(tmp_path):
    right, wrong = "def area(r): return 3 * r * r", "def area(r): return 3 * r"
    cells = [answer("a", right), graded("t1", "got = area(2)")]
    course = Course.ordinary(tmp_path, [*cells, graded("t2", "assert got == 12 + area(0)")])
    course.press("generate_assignment")
    drafts = {
        "renamed": right.replace("area", "mine"),
        "reused": "k = 3\ndef mine(r): return k * r * r\nfor k in range(3): pass",
        "wrong": "k = 2\ndef mine(r): return k * r * r",
    }
    for who, draft in drafts.items():
        course.submit(who, course.notebook().write("a", wrong).add(draft))
    prose = course.notebook().write("a", right + "\nThis is why it works" * 5)
    course.submit("prose", prose.saved("a", error="SyntaxError").saved("t2", error="NameError"))
    assert course.standing() == dict.fromkeys([*drafts, "prose"], "review") | {"wrong": 1}


def test_a_right_function_is_not_spoilt_by_the_rest_of_its_cell(tmp_path):
    both = "def low(xs): return min(xs)\ndef rise(xs): return sum(xs[-1:]) - xs[0]"
    cells = [answer("a", both), graded("t1", "days = [5, 9, 1]\nassert low(days) == 1")]
    course = Course.ordinary(tmp_path, [*cells, graded("t2", "assert rise(days) == -4")])
    course.press("generate_assignment")
    doubtful = {
        "sorted": both.replace("min(xs)", "xs.sort() or xs[0]"),
        "taken-over": f"{both}\nsum, xs = 6, 3",
        "spare": f"{both.replace('rise', 'mine')}\nrise = lambda xs: 0\nsum = 3",
    }
    for who, source in (doubtful | {"wrong": both.replace("- xs", "+ xs")}).items():
        course.submit(who, course.notebook().write("a", source))
    assert course.standing() == dict.fromkeys(doubtful, "review") | {"wrong": 1}


def test_a_choice_that_is_changed_in_scratch_code_is_looked_at(tmp_path):
    options = locked("options", "# 1. mean  2. mode  3. median")
    cells = [options, answer("a", "choice = 3"), graded("t", "assert choice == 3")]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    scratch = {"letter": "choice = 'c'", "word": "print('median')", "cleared": "choice = None"}
    for who, source in (scratch | {"sure": "print('Chosen:', choice)"}).items():
        course.submit(who, course.notebook().write("a", "choice = 1").add(source))
    assert course.standing() == dict.fromkeys(scratch, "review") | {"sure": 0}
